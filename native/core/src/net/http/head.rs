//! A request's head, held to the rules of `node:http`.

use std::mem::MaybeUninit;

use hyper::StatusCode;

use super::{MAX_HEADERS, Refusal};

/// Node's `http.METHODS`, less `CONNECT`.
const METHODS: &str = "GET POST HEAD PUT DELETE OPTIONS PATCH QUERY TRACE ACL BIND CHECKOUT COPY \
    LINK LOCK M-SEARCH MERGE MKACTIVITY MKCALENDAR MKCOL MOVE NOTIFY PROPFIND PROPPATCH PURGE \
    REBIND REPORT SEARCH SOURCE SUBSCRIBE UNBIND UNLINK UNLOCK UNSUBSCRIBE";

pub const TOO_LONG: Refusal =
    Refusal(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, "has headers beyond maxHeaderSize");
const TOO_MANY: Refusal =
    Refusal(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, "has more than 1000 headers");
const TWO_LENGTHS: Refusal = Refusal::bad("gives its length more than once");

#[derive(Debug, PartialEq, Eq)]
pub struct Head {
    /// From the method to the empty line, with a character for each byte.
    pub text: String,
    /// The body's length, or `None` if it comes in chunks.
    pub length: Option<u64>,
    /// HTTP/1.1, and not 1.0.
    pub modern: bool,
    /// The client waits for `100 Continue`.
    pub expects: bool,
    /// The client wants to keep the connection.
    pub persistent: bool,
}

/// Gives the head and its size, or `None` if it is not whole yet.
pub fn parse(bytes: &[u8]) -> Result<Option<(Head, usize)>, Refusal> {
    let mut slots = [const { MaybeUninit::uninit() }; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut []);
    let status = request.parse_with_uninit_headers(bytes, &mut slots).map_err(explain)?;
    match request.method {
        Some("CONNECT") => return Err(Refusal(StatusCode::NOT_IMPLEMENTED, "asks for a tunnel")),
        Some(method) if !METHODS.split(' ').any(|known| known == method) => {
            return Err(Refusal::bad("has an unknown method"));
        }
        _ => {}
    }
    let httparse::Status::Complete(size) = status else { return Ok(None) };
    let raw = bytes[..size].trim_ascii_start();
    if raw.windows(2).any(|pair| pair[1] == b'\n' && pair[0] != b'\r') {
        return Err(Refusal::bad("has a line that ends without a carriage return"));
    }

    let modern = request.version == Some(1);
    let values = |name: &'static str| {
        let headers = request.headers.iter().filter(|each| each.name.eq_ignore_ascii_case(name));
        headers.map(|header| header.value)
    };
    let list = |name| values(name).flat_map(|value| value.split(|&byte| byte == b','));
    if !(usize::from(modern)..=1).contains(&values("host").count()) {
        return Err(Refusal::bad("must have one Host header"));
    }
    if modern && !values("expect").all(|value| is(value, "100-continue")) {
        return Err(Refusal(StatusCode::EXPECTATION_FAILED, "has an unknown Expect header"));
    }
    let says = |word| list("connection").any(|item| is(item, word));
    let head = Head {
        text: match std::str::from_utf8(raw) {
            Ok(text) if text.is_ascii() => text.into(),
            _ => raw.iter().map(|&byte| char::from(byte)).collect(),
        },
        length: length(values("content-length"), list("transfer-encoding"), modern)?,
        modern,
        expects: modern && values("expect").next().is_some(),
        persistent: !says("close") && (modern || says("keep-alive")),
    };
    Ok(Some((head, size)))
}

fn is(item: &[u8], word: &str) -> bool {
    item.trim_ascii().eq_ignore_ascii_case(word.as_bytes())
}

fn length<'a>(
    mut lengths: impl Iterator<Item = &'a [u8]>,
    codings: impl Iterator<Item = &'a [u8]>,
    modern: bool,
) -> Result<Option<u64>, Refusal> {
    let mut codings = codings.peekable();
    match (lengths.next(), lengths.next(), codings.peek()) {
        (None, _, None) => Ok(Some(0)),
        (Some(digits), None, None) => {
            number(digits, 10).map(Some).ok_or(Refusal::bad("has a malformed Content-Length"))
        }
        (None, _, Some(_)) => {
            if modern && codings.any(|coding| is(coding, "chunked")) && codings.next().is_none() {
                return Ok(None);
            }
            Err(Refusal::bad("has a Transfer-Encoding that is not HTTP/1.1's chunked"))
        }
        _ => Err(TWO_LENGTHS),
    }
}

/// Digits alone: `from_str_radix` would also take a sign.
pub fn number(digits: &[u8], radix: u32) -> Option<u64> {
    let text = std::str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?;
    u64::from_str_radix(text, radix).ok()
}

fn explain(error: httparse::Error) -> Refusal {
    match error {
        httparse::Error::TooManyHeaders => TOO_MANY,
        httparse::Error::HeaderName => Refusal::bad("has a malformed header name"),
        httparse::Error::HeaderValue => Refusal::bad("has a malformed header value"),
        _ => Refusal::bad("does not start with a line of HTTP/1.0 or HTTP/1.1"),
    }
}
