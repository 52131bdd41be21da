//! Socket addresses as they cross to and from JavaScript: an IP address and a port.

use std::net::SocketAddr;

use serde::Deserialize;

use crate::error::{Error, Kind, Result};

#[derive(Deserialize)]
pub struct Address {
    address: String,
    port: u16,
}

impl Address {
    pub fn parse(self) -> Result<SocketAddr> {
        let Self { address: ip, port } = self;
        let text = if ip.contains(':') { format!("[{ip}]:{port}") } else { format!("{ip}:{port}") };
        text.parse().map_err(|_| {
            let message = format!("The zone in {ip} must be an interface's number");
            Error::new(Kind::InvalidArgument, message)
        })
    }
}

/// The IP address as text, with its zone if it has one.
pub fn ip_text(address: SocketAddr) -> String {
    match address {
        SocketAddr::V6(v6) if v6.scope_id() != 0 => format!("{}%{}", v6.ip(), v6.scope_id()),
        _ => address.ip().to_string(),
    }
}
