//! Following a connection's bytes from one request to the next.

use hyper::StatusCode;

use super::Refusal;
use super::head::{self, Head};

/// The most bytes of chunk extensions in a request, and of trailers. hyper has the same limit.
const MAX_EXTRAS: usize = 16 * 1024 - 1;
/// Sixteen digits, and room for zeros in front.
const MAX_DIGITS: usize = 32;

const BIG_BODY: Refusal = Refusal(StatusCode::PAYLOAD_TOO_LARGE, "has a body beyond maxBodySize");
const BIG_EXTRAS: Refusal =
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, "has more than 16 KiB of chunk extensions or trailers");
const BAD_CHUNK: Refusal = Refusal::bad("has a malformed chunk");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Expected {
    Head,
    /// This many more bytes of a body with a length.
    Body(u64),
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailer,
}

pub struct Framing {
    expected: Expected,
    max_head: usize,
    max_body: u64,
    /// So far in this request.
    body: u64,
    extras: usize,
}

impl Framing {
    pub fn new(max_head: usize, max_body: u64) -> Self {
        Self { expected: Expected::Head, max_head, max_body, body: 0, extras: 0 }
    }

    pub fn in_body(&self) -> bool {
        self.expected != Expected::Head
    }

    /// Between requests: gives the next head and its size, once that is whole.
    pub fn head(&mut self, bytes: &[u8]) -> Result<Option<(Head, usize)>, Refusal> {
        let Some((head, size)) = head::parse(&bytes[..bytes.len().min(self.max_head)])? else {
            return if bytes.len() < self.max_head { Ok(None) } else { Err(head::TOO_LONG) };
        };
        (self.body, self.extras) = (0, 0);
        self.expected = match head.length {
            Some(0) => Expected::Head,
            Some(length) if length > self.max_body => return Err(BIG_BODY),
            Some(length) => Expected::Body(length),
            None => Expected::ChunkSize,
        };
        Ok(Some((head, size)))
    }

    /// Gives how many of these bytes are known to be a sound part of the current body.
    pub fn body(&mut self, bytes: &[u8]) -> Result<usize, Refusal> {
        let mut passed = 0;
        while let Some(size) = self.step(&bytes[passed..])? {
            passed += size;
        }
        Ok(passed)
    }

    fn step(&mut self, bytes: &[u8]) -> Result<Option<usize>, Refusal> {
        let data = |left: u64, more: fn(u64) -> Expected, after| {
            let size = left.min(bytes.len() as u64);
            (size as usize, if size == left { after } else { more(left - size) })
        };
        let (size, next) = match self.expected {
            _ if bytes.is_empty() => return Ok(None),
            Expected::Head => return Ok(None),
            Expected::Body(left) => data(left, Expected::Body, Expected::Head),
            Expected::Chunk(left) => data(left, Expected::Chunk, Expected::ChunkEnd),
            Expected::ChunkEnd => match bytes {
                [b'\r'] => return Ok(None),
                [b'\r', b'\n', ..] => (2, Expected::ChunkSize),
                _ => return Err(BAD_CHUNK),
            },
            Expected::ChunkSize | Expected::Trailer => {
                let Some(line) = line(bytes)? else { return Ok(None) };
                (line.len() + 2, self.after_line(line)?)
            }
        };
        self.expected = next;
        Ok(Some(size))
    }

    fn after_line(&mut self, line: &[u8]) -> Result<Expected, Refusal> {
        if self.expected == Expected::Trailer {
            self.count_extras(line.len() + 2)?;
            return Ok(if line.is_empty() { Expected::Head } else { Expected::Trailer });
        }
        let digits = line.split(|&byte| byte == b';').next().unwrap_or_default();
        self.count_extras(line.len() - digits.len())?;
        let size = head::number(digits, 16).filter(|_| digits.len() <= MAX_DIGITS);
        let size = size.ok_or(BAD_CHUNK)?;
        self.body = self.body.saturating_add(size);
        if self.body > self.max_body {
            return Err(BIG_BODY);
        }
        Ok(if size == 0 { Expected::Trailer } else { Expected::Chunk(size) })
    }

    fn count_extras(&mut self, size: usize) -> Result<(), Refusal> {
        self.extras += size;
        if self.extras > MAX_EXTRAS { Err(BIG_EXTRAS) } else { Ok(()) }
    }
}

/// The first line without its end, once that has come.
fn line(bytes: &[u8]) -> Result<Option<&[u8]>, Refusal> {
    let longest = MAX_DIGITS + MAX_EXTRAS;
    match bytes.iter().take(longest + 1).position(|byte| matches!(byte, b'\r' | b'\n')) {
        None if bytes.len() > longest => Err(BIG_EXTRAS),
        None => Ok(None),
        Some(end) => match bytes[end..] {
            [b'\r'] => Ok(None),
            [b'\r', b'\n', ..] => Ok(Some(&bytes[..end])),
            _ => Err(BAD_CHUNK),
        },
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// Feeds the bytes in pieces, and gives where each head starts and how it all ends.
    fn follow(bytes: &[u8], piece: usize) -> (Vec<usize>, Result<(), Refusal>) {
        let mut framing = Framing::new(1024, 1 << 20);
        let (mut starts, mut passed) = (Vec::new(), 0);
        let mut ends = (0..bytes.len()).step_by(piece).map(|start| bytes.len().min(start + piece));
        let outcome = ends.try_for_each(|end| {
            loop {
                passed += framing.body(&bytes[passed..end])?;
                if framing.in_body() {
                    return Ok(());
                }
                let Some((_, size)) = framing.head(&bytes[passed..end])? else { return Ok(()) };
                starts.push(passed);
                passed += size;
            }
        });
        (starts, outcome)
    }

    /// A request whose body is full of what looks like framing.
    fn request() -> impl Strategy<Value = String> {
        (vec("(\r\n|0|GET / HTTP/1.1|;){1,6}", 0..4), any::<bool>()).prop_map(|(parts, chunked)| {
            let start = "POST / HTTP/1.1\r\nHost: a\r\n";
            if !chunked {
                let body = parts.concat();
                return format!("{start}Content-Length: {}\r\n\r\n{body}", body.len());
            }
            let chunks = parts.iter().map(|part| format!("{:x};a=b\r\n{part}\r\n", part.len()));
            let chunks = chunks.collect::<String>();
            format!("{start}Transfer-Encoding: chunked\r\n\r\n{chunks}0\r\nA: b\r\n\r\n")
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn finds_each_request_however_it_is_cut(requests in vec(request(), 1..4), piece in 1..40usize) {
            let starts = (0..requests.len()).map(|index| requests[..index].concat().len()).collect();
            prop_assert_eq!(follow(requests.concat().as_bytes(), piece), (starts, Ok(())));
        }

        #[test]
        fn judges_damaged_input_alike_however_it_is_cut(
            requests in vec(request(), 1..3),
            changes in vec((any::<usize>(), any::<u8>()), 1..4),
            piece in 1..40usize,
        ) {
            let mut bytes = requests.concat().into_bytes();
            let size = bytes.len();
            changes.into_iter().for_each(|(at, byte)| bytes[at % size] = byte);
            let verdict = |piece| {
                let (starts, outcome) = follow(&bytes, piece);
                (starts, outcome.is_ok())
            };
            prop_assert_eq!(verdict(piece), verdict(size));
        }
    }
}
