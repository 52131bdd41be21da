//! Encodings, and the labels that name them.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Error, Kind, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Little,
    Big,
    /// The label names none: a byte order mark tells it, and is written.
    Marked,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Charset {
    Utf16(Order),
    Utf32(Order),
    /// WHATWG takes this for windows-1252. Here every byte is the code point of its number.
    Latin1,
    /// WHATWG takes this for windows-1252 too.
    Ascii,
    /// UTF-8 and the legacy encodings.
    Whatwg(&'static Encoding),
}

/// How a label starts once its punctuation is gone, and how WHATWG spells that.
const SPELLINGS: &[(&str, &str)] = &[
    ("", ""),
    ("iso8859", "iso-8859-"),
    ("iso2022", "iso-2022-"),
    ("windows", "windows-"),
    ("win", "windows-"),
    ("cp", "windows-"),
    ("euc", "euc-"),
    ("koi8", "koi8-"),
    ("latin", "l"),
];

impl Charset {
    /// Case, spaces and punctuation do not count.
    pub fn find(label: &str) -> Result<Self> {
        let key = label.to_ascii_lowercase().replace([' ', '-', '_', '.', ':'], "");
        let alias = match key.trim() {
            "utf16" | "unicode" | "csunicode" | "iso10646ucs2" => {
                return Ok(Self::Utf16(Order::Marked));
            }
            "utf32" => return Ok(Self::Utf32(Order::Marked)),
            "utf32le" | "ucs4le" => return Ok(Self::Utf32(Order::Little)),
            "utf32be" | "ucs4be" => return Ok(Self::Utf32(Order::Big)),
            "iso88591" | "iso885911987" | "latin1" | "l1" | "binary" | "cp819" | "ibm819"
            | "csisolatin1" | "isoir100" => return Ok(Self::Latin1),
            "ascii" | "usascii" | "ansix341968" | "iso646us" | "csascii" => return Ok(Self::Ascii),
            "utf16le" | "ucs2" | "ucs2le" => "utf-16le",
            "utf16be" | "ucs2be" => "utf-16be",
            "cp65001" => "utf-8",
            "shiftjis" | "cp932" | "windows932" => "shift_jis",
            "cp936" | "windows936" | "ms936" | "euccn" => "gbk",
            "cp950" | "windows950" | "big5hkscs" => "big5",
            "uhc" | "ms949" => "euc-kr",
            "macroman" => "macintosh",
            "maccyrillic" => "x-mac-cyrillic",
            "latin7" => "iso-8859-13",
            "latin8" => "iso-8859-14",
            "latin10" => "iso-8859-16",
            _ => label,
        };
        let respelled = SPELLINGS
            .iter()
            .filter_map(|(short, long)| Some([long, key.strip_prefix(short)?].concat()));
        let found = std::iter::once(alias.to_owned())
            .chain(respelled)
            .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        match found {
            Some(encoding) if encoding == UTF_16LE => Ok(Self::Utf16(Order::Little)),
            Some(encoding) if encoding == UTF_16BE => Ok(Self::Utf16(Order::Big)),
            Some(encoding) => Ok(Self::Whatwg(encoding)),
            None => {
                let label: String = label.chars().take(60).collect();
                let message = format!(
                    "There is no encoding {label:?}. Use UTF-8, UTF-16LE, UTF-16BE, UTF-32LE, \
                     UTF-32BE, ISO-8859-1, ASCII or a WHATWG label such as windows-1252"
                );
                Err(Error::new(Kind::InvalidArgument, message))
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf16(Order::Little) => "UTF-16LE",
            Self::Utf16(Order::Big) => "UTF-16BE",
            Self::Utf16(Order::Marked) => "UTF-16",
            Self::Utf32(Order::Little) => "UTF-32LE",
            Self::Utf32(Order::Big) => "UTF-32BE",
            Self::Utf32(Order::Marked) => "UTF-32",
            Self::Latin1 => "ISO-8859-1",
            Self::Ascii => "ASCII",
            Self::Whatwg(encoding) => encoding.name(),
        }
    }

    /// Whether it holds every character, and has a byte order mark.
    pub fn is_unicode(self) -> bool {
        matches!(self, Self::Utf16(_) | Self::Utf32(_)) || self == Self::Whatwg(UTF_8)
    }

    pub fn is_marked(self) -> bool {
        matches!(self, Self::Utf16(Order::Marked) | Self::Utf32(Order::Marked))
    }
}
