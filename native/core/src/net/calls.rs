//! What JavaScript can ask of the network. `end` is the number of a listener, socket or exchange,
//! and a call that takes an `id` tells its outcome later.

use std::sync::Arc;

use super::ends::{End, wrong_kind};
use super::listener::{Listener, Service};
use super::{Network, address, failed, http, tcp, udp};
use crate::error::Result;
use crate::value::{Args, Data, Value};

type Call = fn(&Arc<Network>, Args) -> Result<Value>;

/// The calls by name. A call is addressed by its index here.
pub const CALLS: &[(&str, Call)] = &[
    ("available", available),
    ("bind", bind),
    ("check", check),
    ("close", close),
    ("connect", connect),
    ("end", end),
    ("http.head", http_head),
    ("http.send", http_send),
    ("http.started", http_started),
    ("interrupt", interrupt),
    ("listen", listen),
    ("read", read),
    ("udp.bind", udp_bind),
    ("udp.connect", udp_connect),
    ("udp.receive", udp_receive),
    ("udp.send", udp_send),
    ("write", write),
];

/// Takes a number, and gives what it stands for, which has to be of this kind.
macro_rules! take_end {
    ($kind:ident, $network:expr, $args:expr) => {
        match $network.find($args.take()?)? {
            End::$kind(inner) => inner,
            _ => return Err(wrong_kind()),
        }
    };
}

fn nothing((): ()) -> Value {
    Value::Nothing
}

fn opened(network: &Network, end: End, local: std::net::SocketAddr) -> Value {
    Value::List(address::after(Value::Number(network.add(end) as f64), local))
}

/// `(ip, port, reuse)` gives `[end, ip, port]`.
fn bind(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (listener, local) = Listener::bind(address::take(&mut args)?, args.take()?)?;
    Ok(opened(network, End::Listener(Arc::new(listener)), local))
}

/// `(id, end, backlog, maxConnections, writeTimeout, HTTP's limits or nothing)`. The id hears of
/// each [`News`](super::listener::News) and error.
fn listen(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (id, listener) = (args.take()?, take_end!(Listener, network, args));
    let (backlog, seats, write_timeout) = (args.take()?, args.take()?, args.take()?);
    let service = match args.take::<Option<Args>>()? {
        Some(limits) => Service::Http(http::Limits::read(limits, write_timeout)?),
        None => Service::Tcp(write_timeout),
    };
    listener.listen(network, id, backlog, seats, service).map(nothing)
}

/// `(id, ip, port, connectTimeout, writeTimeout)` tells `[end, local ip, local port]`.
fn connect(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (id, peer) = (args.take()?, address::take(&mut args)?);
    let (timeout, write_timeout, owner) = (args.take()?, args.take()?, Arc::clone(network));
    network.start(id, async move {
        let stream = tcp::connect(peer, timeout).await?;
        let local = stream.local_addr().map_err(failed("getsockname"))?;
        Ok(opened(&owner, End::Tcp(tcp::Socket::new(stream, write_timeout, None)), local))
    })
}

/// `(id, end)` tells bytes, or nothing at the end.
fn read(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (id, read) = (args.take()?, network.find(args.take()?)?.inlet()?.read());
    network.start(id, async { Ok(read.await?.map_or(Value::Nothing, Value::Bytes)) })
}

/// `(id, end, bytes)`
fn write(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (id, outlet) = (args.take()?, network.find(args.take()?)?.outlet()?);
    let write = outlet.write(Arc::new(args.take()?));
    network.start(id, async { write.await.map(nothing) })
}

/// `(end)`
fn end(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    network.find(args.take()?)?.outlet()?.end().map(nothing)
}

/// `(end)` fails with whatever broke the connection.
fn check(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    network.find(args.take()?)?.check().map(nothing)
}

/// `(end)` gives the bytes that the system holds for reading.
fn available(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let count = match network.find(args.take()?)? {
        End::Tcp(socket) => socket.available(),
        End::Udp(socket) => socket.available(),
        End::Listener(_) | End::Exchange(_) => 0,
    };
    Ok(Value::Number(count as f64))
}

/// `(end)` fails a socket's write, cuts an exchange's connection, or stops a listener's accepting.
fn interrupt(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    match network.find(args.take()?)? {
        End::Listener(listener) => listener.wind_down(),
        End::Tcp(socket) => socket.interrupt(),
        End::Exchange(exchange) => exchange.cut(),
        End::Udp(_) => {}
    }
    Ok(Value::Nothing)
}

/// `(end, whether a TCP socket is reset)` gives the number up. An HTTP server cuts the connections
/// that it still has.
fn close(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    match network.remove(args.take()?) {
        Some(End::Listener(listener)) => listener.cut(),
        Some(End::Tcp(socket)) => {
            let reset = args.take::<Option<bool>>()?.unwrap_or(false);
            network.spawn(socket.close(reset))?;
        }
        Some(End::Udp(socket)) => socket.close(),
        Some(End::Exchange(exchange)) => {
            exchange.release();
            if exchange.has_body() {
                network.spawn(exchange.discard())?;
            }
        }
        None => {}
    }
    Ok(Value::Nothing)
}

/// `(end, status, header lines)` sets the head that the first write will send.
fn http_head(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    take_end!(Exchange, network, args).prepare(args.take()?, &args.take::<String>()?).map(nothing)
}

/// `(end, status, header lines, body)`
fn http_send(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let exchange = take_end!(Exchange, network, args);
    exchange.prepare(args.take()?, &args.take::<String>()?)?;
    exchange.send(args.take::<Data>()?.0).map(nothing)
}

/// `(end)` gives whether the head has been sent.
fn http_started(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    Ok(Value::Bool(take_end!(Exchange, network, args).started()))
}

/// `(ip, port)` gives `[end, ip, port]`.
fn udp_bind(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (socket, local) = udp::Socket::bind(address::take(&mut args)?)?;
    Ok(opened(network, End::Udp(Arc::new(socket)), local))
}

/// `(end, ip, port)`
fn udp_connect(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    take_end!(Udp, network, args).connect(address::take(&mut args)?).map(nothing)
}

/// `(id, end)` tells a list of `[bytes, ip, port]`, which is empty once the socket is closed.
fn udp_receive(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (id, socket) = (args.take()?, take_end!(Udp, network, args));
    network.start(id, async move {
        let datagrams = socket.receive().await?.into_iter();
        let rows = datagrams.map(|(bytes, peer)| address::after(Value::Bytes(bytes), peer));
        Ok(Value::List(rows.map(Value::List).collect()))
    })
}

/// `(id, end, bytes, ip, port)`
fn udp_send(network: &Arc<Network>, mut args: Args) -> Result<Value> {
    let (id, socket) = (args.take()?, take_end!(Udp, network, args));
    let (bytes, peer) = (args.take::<Vec<u8>>()?, address::take(&mut args)?);
    network.start(id, async move { socket.send_to(&bytes, peer).await.map(nothing) })
}
