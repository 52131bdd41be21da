//! A server's options, which `docs/networking.md` explains.

use std::time::Duration;

use serde::Deserialize;

use crate::args::{limit, milliseconds};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    pub max_header_size: usize,
    #[serde(deserialize_with = "limit")]
    pub max_body_size: u64,
    #[serde(deserialize_with = "milliseconds")]
    pub headers_timeout: Duration,
    #[serde(deserialize_with = "milliseconds")]
    pub request_timeout: Duration,
    #[serde(deserialize_with = "milliseconds")]
    pub keep_alive_timeout: Duration,
}
