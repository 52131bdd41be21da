//! Base64 to bytes.
//!
//! It takes either alphabet, white space anywhere, and padding or none; also a byte order mark or
//! the head of a data URL in front. Anything else is an error, where Node would skip it or stop.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurposeConfig};

use crate::error::{Error, Result};
use crate::filter::Filter;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const SCHEME: &[u8] = b"data:";
const MARKER: &[u8] = b";base64,";
/// The longest head of a data URL, with any white space before it.
const LONGEST_HEAD: usize = 4096;

/// For each byte, its digit in the standard alphabet, or 0.
const DIGITS: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < table.len() {
        table[index] = match index as u8 {
            digit @ (b'A'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'+' | b'/') => digit,
            b'-' => b'+',
            b'_' => b'/',
            _ => 0,
        };
        index += 1;
    }
    table
};

struct Decoder<E> {
    engine: E,
    /// The first bytes, until it is clear whether they start a data URL.
    head: Option<Vec<u8>>,
    /// Between calls, less than a group of four.
    digits: Vec<u8>,
    padding: usize,
    offset: u64,
}

pub fn open() -> Box<dyn Filter> {
    let config = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::RequireNone)
        .with_decode_allow_trailing_bits(true);
    let engine = super::engine(false, config);
    Box::new(Decoder { engine, head: Some(vec![]), digits: vec![], padding: 0, offset: 0 })
}

/// Where the payload starts, or `None` if it takes more input to tell.
fn payload_start(head: &[u8], ended: bool) -> Result<Option<usize>> {
    let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).trim_ascii_start();
    let start = head.len() - text.len();
    let more_may_come = !ended && head.len() < LONGEST_HEAD;
    if !text.get(..SCHEME.len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case(SCHEME)) {
        return Ok((text.len() >= SCHEME.len() || !more_may_come).then_some(start));
    }
    match text.iter().position(|&byte| byte == b',') {
        None if more_may_come => Ok(None),
        Some(comma) if text[..=comma].to_ascii_lowercase().ends_with(MARKER) => {
            Ok(Some(start + comma + 1))
        }
        _ => Err(Error::malformed(start as u64, "a data URL starts that lacks \";base64,\"")),
    }
}

impl<E: Engine> Decoder<E> {
    /// Gives the part of the input that did not go into the head.
    fn read_head<'input>(&mut self, input: &'input [u8], ended: bool) -> Result<&'input [u8]> {
        let Some(mut head) = self.head.take() else { return Ok(input) };
        let (first, rest) = input.split_at(input.len().min(LONGEST_HEAD - head.len()));
        head.extend_from_slice(first);
        match payload_start(&head, ended)? {
            None => self.head = Some(head),
            Some(start) => {
                self.offset = start as u64;
                self.gather(&head[start..])?;
            }
        }
        Ok(rest)
    }

    fn gather(&mut self, mut input: &[u8]) -> Result<()> {
        self.digits.try_reserve(input.len())?;
        while let Some(&byte) = input.first() {
            let run = input.iter().take_while(|&&byte| DIGITS[usize::from(byte)] != 0).count();
            let in_group = self.digits.len() % 4;
            let problem = match byte {
                _ if byte.is_ascii_whitespace() => None,
                b'=' if in_group >= 2 && in_group + self.padding < 4 => {
                    self.padding += 1;
                    None
                }
                b'=' => Some("base64 has padding where none belongs".into()),
                _ if run == 0 => Some(format!("'{}' is not base64", byte.escape_ascii())),
                _ if self.padding > 0 => Some("base64 goes on after its padding".into()),
                _ => None,
            };
            if let Some(problem) = problem {
                return Err(Error::malformed(self.offset, problem));
            }
            self.digits.extend(input[..run].iter().map(|&byte| DIGITS[usize::from(byte)]));
            self.offset += run.max(1) as u64;
            input = &input[run.max(1)..];
        }
        Ok(())
    }

    fn decode(&mut self, count: usize, output: &mut Vec<u8>) -> Result<()> {
        output.try_reserve(count.div_ceil(4) * 3)?;
        self.engine.decode_vec(&self.digits[..count], output).map_err(Error::internal)?;
        self.digits.drain(..count);
        Ok(())
    }
}

impl<E: Engine> Filter for Decoder<E> {
    fn feed(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize> {
        let rest = self.read_head(input, false)?;
        self.gather(rest)?;
        self.decode(self.digits.len() / 4 * 4, output)?;
        Ok(input.len())
    }

    fn finish(&mut self, output: &mut Vec<u8>) -> Result<()> {
        self.read_head(&[], true)?;
        let in_group = self.digits.len() % 4;
        if in_group == 1 || (self.padding > 0 && in_group + self.padding < 4) {
            return Err(Error::malformed(self.offset, "the base64 ends too early"));
        }
        self.decode(self.digits.len(), output)
    }
}
