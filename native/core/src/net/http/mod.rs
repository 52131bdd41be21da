//! The HTTP/1.1 server.

mod body;
mod connection;
mod exchange;
mod head;
mod limits;
mod rejection;
mod response;
mod state;
mod transport;

pub use self::connection::{Service, serve};
pub use self::exchange::Exchange;
pub use self::limits::Limits;
