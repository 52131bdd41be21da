//! What JavaScript can ask of the network.
//!
//! A `handle` stands for a listener, a socket or an exchange. A call that has an `id` answers later,
//! with an event under that id.

use std::time::Duration;

use serde::Deserialize;

use super::address::Address;
use super::http;
use crate::args::{Data, milliseconds};

/// A call with its arguments.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Call(pub(super) Kind);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Kind {
    /// Gives the bytes that the system holds for reading.
    Available { handle: u64 },
    /// Makes a listener, and gives its handle and its address.
    Bind { local: Address, reuse_address: bool },
    /// Fails with whatever broke the connection.
    Check { handle: u64 },
    /// Gives a handle up. An HTTP server aborts the connections that it still has, and with `reset`
    /// a TCP socket lets its peer see that the data is not whole.
    Close { handle: u64, reset: Option<bool> },
    /// Makes a TCP socket, and answers with its handle and its local address.
    Connect(Connect),
    /// Says that the data written is whole.
    End { handle: u64 },
    /// Sets the head that the first write to a response will send.
    HttpHead { handle: u64, status: u16, headers: String },
    /// Sends a whole response.
    HttpSend { handle: u64, status: u16, headers: String, body: Data },
    /// Gives whether the head of a response has been sent.
    HttpStarted { handle: u64 },
    /// Fails a socket's write, aborts an exchange's connection, or stops a listener's accepting.
    Interrupt { handle: u64 },
    /// Starts accepting, and answers with each of the listener's events and errors.
    Listen(Listen),
    /// Answers with bytes, or with nothing at the end.
    Read { id: u64, handle: u64 },
    /// Makes a UDP socket, and gives its handle and its address.
    UdpBind { local: Address },
    /// Sets where the writes to a UDP socket go.
    UdpConnect { handle: u64, peer: Address },
    /// Answers with a list of datagrams, which is empty once the socket is closed.
    UdpReceive { id: u64, handle: u64 },
    /// Sends one datagram.
    UdpSend { id: u64, handle: u64, bytes: Data, peer: Address },
    /// Answers once the system has all of the bytes.
    Write { id: u64, handle: u64, bytes: Data },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Connect {
    pub id: u64,
    pub peer: Address,
    #[serde(deserialize_with = "milliseconds")]
    pub connect_timeout: Duration,
    #[serde(deserialize_with = "milliseconds")]
    pub write_timeout: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listen {
    pub id: u64,
    pub handle: u64,
    pub backlog: i32,
    pub max_connections: usize,
    #[serde(deserialize_with = "milliseconds")]
    pub write_timeout: Duration,
    /// Makes it an HTTP server.
    pub http: Option<http::Limits>,
}
