//! Reads a request's head by the rules of `node:http`.
//!
//! hyper's own parser refuses targets that browsers send, and forgets the order and the case of
//! headers. So the head is read here, once, and hyper gets a [`Head::summary`] in its place.

use bytes::{Buf, BytesMut};
use hyper::StatusCode;

use super::rejection::Rejection;

/// Node's `http.METHODS`, the commonest first.
const METHODS: &str = "GET POST HEAD PUT DELETE OPTIONS PATCH QUERY TRACE ACL BIND CHECKOUT \
    CONNECT COPY LINK LOCK M-SEARCH MERGE MKACTIVITY MKCALENDAR MKCOL MOVE NOTIFY PROPFIND \
    PROPPATCH PURGE REBIND REPORT SEARCH SOURCE SUBSCRIBE UNBIND UNLINK UNLOCK UNSUBSCRIBE";

const TOO_LARGE: Rejection =
    Rejection(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, "has headers beyond maxHeaderSize");
const UNKNOWN_METHOD: Rejection = Rejection::bad("has an unknown method");
const TWO_LENGTHS: Rejection = Rejection::bad("gives its length more than once");
const BAD_CODING: Rejection =
    Rejection::bad("has a Transfer-Encoding that does not end in chunked");

/// How a request says where its body ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Length(u64),
    Chunked,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Head {
    /// `method target version`, and then each header line as it came. Every line ends in a line feed,
    /// and every byte is a character.
    pub text: String,
    pub method: &'static str,
    pub framing: Framing,
    /// Any other version is treated as HTTP/1.0.
    pub is_http_11: bool,
    pub expects_continue: bool,
    pub keep_alive: bool,
}

impl Head {
    /// A head with just what hyper needs to frame the request and its response.
    pub fn summary(&self) -> String {
        // hyper refuses chunks in HTTP/1.0, which Node takes. The response says its own version.
        let version = if self.is_http_11 || self.framing == Framing::Chunked { '1' } else { '0' };
        let mut summary = String::with_capacity(96);
        summary.extend([self.method, " / HTTP/1."]);
        summary.push(version);
        match self.framing {
            Framing::Length(0) => {}
            Framing::Length(length) => summary.extend(["\r\ncontent-length:", &length.to_string()]),
            Framing::Chunked => summary.push_str("\r\ntransfer-encoding:chunked"),
        }
        match (version, self.keep_alive) {
            ('1', false) => summary.push_str("\r\nconnection:close"),
            ('0', true) => summary.push_str("\r\nconnection:keep-alive"),
            _ => {}
        }
        if self.expects_continue {
            summary.push_str("\r\nexpect:100-continue");
        }
        summary + "\r\n\r\n"
    }
}

/// What has been read of one head. It takes a line at a time, so no byte is checked twice.
#[derive(Default)]
pub struct HeadParser {
    text: String,
    /// Nothing until the request line has come.
    method: Option<&'static str>,
    is_http_11: bool,
    /// The bytes of the target and of the names and values, which are those that Node counts.
    size: usize,
    /// The bytes of the whole lines.
    raw_size: usize,
    has_host: bool,
    length: Option<u64>,
    /// Whether the last transfer coding is `chunked`, if there is any.
    chunked: Option<bool>,
    /// Whether `100-continue` is among the expectations, if there are any.
    expects_continue: Option<bool>,
    says_close: bool,
    says_keep_alive: bool,
}

impl HeadParser {
    /// Whether a request line has been taken.
    pub fn has_begun(&self) -> bool {
        self.method.is_some()
    }

    /// Takes the whole lines from the front of `input`, and gives the head after the empty one.
    pub fn parse(&mut self, input: &mut BytesMut, limit: usize) -> Result<Option<Head>, Rejection> {
        loop {
            if !self.has_begun() {
                // Some clients send an empty line after a body.
                input.advance(input.iter().take_while(|byte| b"\r\n".contains(byte)).count());
            }
            let end = memchr::memchr(b'\n', input);
            // Node lets padding go on for ever. This is room for the shortest possible lines.
            if self.raw_size + end.unwrap_or(input.len()) > 4 * limit + 64 {
                return Err(TOO_LARGE);
            }
            let Some(end) = end else {
                // What is not HTTP at all, such as a TLS greeting, may never send a line feed.
                let possible = self.has_begun() || could_start_request(input);
                return if possible { Ok(None) } else { Err(UNKNOWN_METHOD) };
            };
            let line = input[..end].strip_suffix(b"\r");
            match line.ok_or(Rejection::bad("has a line that ends without a carriage return"))? {
                [] => {
                    input.advance(2);
                    return std::mem::take(self).finish().map(Some);
                }
                line if self.has_begun() => self.header_line(line)?,
                line => self.request_line(line)?,
            }
            if self.size >= limit {
                return Err(TOO_LARGE);
            }
            self.raw_size += end + 1;
            input.advance(end + 1);
        }
    }

    fn request_line(&mut self, line: &[u8]) -> Result<(), Rejection> {
        let mut words = line.split(|&byte| byte == b' ');
        let method = words.next().unwrap_or_default();
        let method = METHODS.split(' ').find(|known| known.as_bytes() == method);
        let method = method.ok_or(UNKNOWN_METHOD)?;
        if method == "CONNECT" {
            return Err(Rejection(StatusCode::NOT_IMPLEMENTED, "asks for a tunnel"));
        }
        let mut words = words.filter(|word| !word.is_empty());
        let target = words.next().filter(|target| is_target(target));
        let target = target.ok_or(Rejection::bad("has a malformed target"))?;
        let version = match (words.next(), words.next(), line.ends_with(b" ")) {
            (Some(b"HTTP/1.1"), None, false) => "1.1",
            (Some(b"HTTP/1.0"), None, false) => "1.0",
            (Some(b"HTTP/2.0"), None, false) => "2.0",
            (Some(b"HTTP/0.9") | None, None, false) => "0.9",
            _ => return Err(Rejection::bad("does not name a known version of HTTP")),
        };
        (self.method, self.is_http_11, self.size) = (Some(method), version == "1.1", target.len());
        self.text.reserve(256);
        self.text.extend([method, " "]);
        self.push_text(target);
        self.text.extend([" ", version, "\n"]);
        Ok(())
    }

    fn header_line(&mut self, line: &[u8]) -> Result<(), Rejection> {
        let (name, rest) = line.split_at(line.iter().take_while(|&&byte| is_token(byte)).count());
        let value = rest.strip_prefix(b":").filter(|_| !name.is_empty());
        let value = value.ok_or(Rejection::bad("has a malformed header name"))?;
        if value.iter().any(|&byte| byte.is_ascii_control() && byte != b'\t') {
            return Err(Rejection::bad("has a malformed header value"));
        }
        let value = value.trim_ascii();
        self.size += name.len() + value.len();
        self.push_text(line);
        self.text.push('\n');

        let mut items = value.split(|&byte| byte == b',');
        if is(name, "host") {
            self.has_host = true;
        } else if is(name, "connection") {
            self.says_close |= items.clone().any(|item| is(item, "close"));
            self.says_keep_alive |= items.any(|item| is(item, "keep-alive"));
        } else if is(name, "content-length") {
            let length = decimal(value).ok_or(Rejection::bad("has a malformed Content-Length"))?;
            if self.length.replace(length).is_some() {
                return Err(TWO_LENGTHS);
            }
        } else if is(name, "transfer-encoding") && !value.is_empty() {
            for coding in items {
                if self.chunked.replace(is(coding, "chunked")) == Some(true) {
                    return Err(BAD_CODING);
                }
            }
        } else if is(name, "transfer-encoding") && self.length.is_some() {
            return Err(TWO_LENGTHS);
        } else if is(name, "expect") {
            *self.expects_continue.get_or_insert(false) |= mentions_continue(value);
        }
        Ok(())
    }

    fn push_text(&mut self, bytes: &[u8]) {
        match std::str::from_utf8(bytes) {
            Ok(text) if text.is_ascii() => self.text.push_str(text),
            _ => self.text.extend(bytes.iter().map(|&byte| char::from(byte))),
        }
    }

    fn finish(self) -> Result<Head, Rejection> {
        let Self { text, is_http_11, .. } = self;
        let framing = match (self.length, self.chunked) {
            (length, None) => Framing::Length(length.unwrap_or(0)),
            (None, Some(true)) => Framing::Chunked,
            (None, Some(false)) => return Err(BAD_CODING),
            (Some(_), Some(_)) => return Err(TWO_LENGTHS),
        };
        if is_http_11 && !self.has_host {
            return Err(Rejection::bad("has no Host header"));
        }
        if is_http_11 && self.expects_continue == Some(false) {
            return Err(Rejection(StatusCode::EXPECTATION_FAILED, "has an unknown Expect header"));
        }
        // A proxy of HTTP/1.0 may not have understood the chunks, so nothing is trusted after them.
        let may_persist = is_http_11 || (self.says_keep_alive && framing != Framing::Chunked);
        Ok(Head {
            text,
            method: self.method.ok_or(UNKNOWN_METHOD)?,
            framing,
            is_http_11,
            expects_continue: is_http_11 && self.expects_continue.is_some(),
            keep_alive: may_persist && !self.says_close,
        })
    }
}

fn could_start_request(start: &[u8]) -> bool {
    METHODS.split(' ').any(|method| method.bytes().chain([b' ']).zip(start).all(|(a, &b)| a == b))
}

/// A path, an asterisk or an absolute URL, with any characters but control characters.
fn is_target(target: &[u8]) -> bool {
    let scheme = target.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let is_absolute = scheme > 0 && target[scheme..].starts_with(b"://");
    (matches!(target, [b'/' | b'*', ..]) || is_absolute) && !target.iter().any(u8::is_ascii_control)
}

fn is_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_!#$%&'*+.^`|~".contains(&byte)
}

fn is(item: &[u8], word: &str) -> bool {
    item.trim_ascii().eq_ignore_ascii_case(word.as_bytes())
}

/// Node looks for `100-continue` as a whole word, anywhere in the value.
fn mentions_continue(value: &[u8]) -> bool {
    let mut words = value.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'-');
    words.any(|word| is(word, "100-continue"))
}

/// Reads digits alone, where `parse` would also take a sign.
pub fn decimal(digits: &[u8]) -> Option<u64> {
    std::str::from_utf8(digits).ok().filter(|text| !text.starts_with('+'))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Feeds the bytes in pieces, until there is a verdict.
    fn parse(bytes: &[u8], piece: usize) -> Result<Option<Head>, Rejection> {
        let (mut parser, mut input) = (HeadParser::default(), BytesMut::new());
        let mut verdicts = bytes.chunks(piece).map(|chunk| {
            input.extend_from_slice(chunk);
            parser.parse(&mut input, 100)
        });
        verdicts.find(|verdict| *verdict != Ok(None)).unwrap_or(Ok(None))
    }

    #[test]
    fn the_summary_keeps_only_the_framing() {
        let head = b"\r\nPUT  /?\"\xe9\" HTTP/1.1\r\nhOst: a\r\nContent-Length: 05\r\n\r\nhello";
        let head = parse(head, 3).unwrap().unwrap();
        assert_eq!(head.text, "PUT /?\"\u{e9}\" 1.1\nhOst: a\nContent-Length: 05\n");
        assert_eq!(head.summary(), "PUT / HTTP/1.1\r\ncontent-length:5\r\n\r\n");
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn a_damaged_head_is_judged_alike_however_it_is_cut(
            headers in vec("(Host: a|Content-Length: 1|Transfer-Encoding: chunked|Expect: a|A:b)\r\n", 0..6),
            changes in vec((any::<usize>(), any::<u8>()), 0..3),
            piece in 1..20usize,
        ) {
            let mut bytes = format!("POST /a HTTP/1.1\r\n{}\r\n", headers.concat()).into_bytes();
            let size = bytes.len();
            changes.into_iter().for_each(|(at, byte)| bytes[at % size] = byte);
            prop_assert_eq!(parse(&bytes, piece).ok(), parse(&bytes, size).ok());
        }
    }
}
