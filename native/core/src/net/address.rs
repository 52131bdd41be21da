//! Socket addresses as they cross to and from JavaScript: an IP address and a port.

use std::net::SocketAddr;

use crate::error::{Error, Kind, Result};
use crate::value::{Args, Value};

pub fn take(args: &mut Args) -> Result<SocketAddr> {
    let (ip, port) = (args.take::<String>()?, args.take::<u32>()?);
    let text = if ip.contains(':') { format!("[{ip}]:{port}") } else { format!("{ip}:{port}") };
    text.parse().map_err(|_| {
        Error::new(Kind::InvalidArgument, format!("The zone in {ip} must be an interface's number"))
    })
}

/// Gives `[first, ip, port]`.
pub fn after(first: Value, address: SocketAddr) -> Vec<Value> {
    let ip = match address {
        SocketAddr::V6(v6) if v6.scope_id() != 0 => format!("{}%{}", v6.ip(), v6.scope_id()),
        _ => address.ip().to_string(),
    };
    vec![first, Value::Text(ip), Value::Number(address.port().into())]
}
