//! TCP, UDP and the HTTP/1.1 server, on tokio. The README beside this file gives the reasoning.

mod address;
mod calls;
mod http;
mod io;
mod listener;
mod network;
mod registry;
mod scope;
mod tcp;
mod udp;

pub use self::calls::Call;
pub use self::network::Network;
