//! The one error type.

use std::collections::TryReserveError;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What went wrong, in the terms that a caller can act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The input or an option is malformed.
    InvalidArgument,
    /// The input or the result passes a limit.
    TooLarge,
    /// The system refused memory or a thread.
    NoResources,
    /// The call would be fine at another time.
    InvalidState,
    /// A peer took too long.
    Timeout,
    /// A peer has left.
    Disconnected,
    /// This side closed a connection that was in use.
    Closed,
    /// The work was stopped through its [`Cancel`](crate::cancel::Cancel).
    Cancelled,
    /// A bug of ours, such as a panic.
    Internal,
}

impl Kind {
    /// The `code` of the JavaScript error.
    pub fn code(self) -> &'static str {
        match self {
            Self::InvalidArgument => "ERR_NEXUS_INVALID_ARGUMENT",
            Self::TooLarge => "ERR_NEXUS_TOO_LARGE",
            Self::NoResources => "ERR_NEXUS_NO_RESOURCES",
            Self::InvalidState => "ERR_NEXUS_INVALID_STATE",
            Self::Timeout => "ERR_NEXUS_TIMEOUT",
            Self::Disconnected => "ERR_NEXUS_DISCONNECTED",
            Self::Closed => "ERR_NEXUS_CLOSED",
            // JavaScript settles a call before it cancels the work, so it never sees this kind.
            Self::Cancelled | Self::Internal => "ERR_NEXUS_INTERNAL",
        }
    }
}

/// A failure, with a message fit to show to the caller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The class of failure.
    pub kind: Kind,
    /// What was expected and what came.
    pub message: String,
    /// What a program may want to know besides.
    pub detail: Option<Detail>,
}

/// The part of an [`Error`] that becomes properties of the JavaScript error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Where in the input the trouble starts, in bytes.
    Offset(u64),
    /// A system call failed. JavaScript gives such an error Node's code in place of the kind's.
    System {
        /// The system's own number for the error.
        errno: i32,
        /// The call, such as `write`.
        call: &'static str,
        /// The file that the call was made on. It is empty for a socket.
        path: String,
    },
}

/// A result with our [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Makes an error.
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), detail: None }
    }

    /// Reports input that goes wrong at a byte.
    pub fn malformed(offset: u64, problem: impl fmt::Display) -> Self {
        let error = Self::new(Kind::InvalidArgument, format!("At byte {offset}, {problem}"));
        Self { detail: Some(Detail::Offset(offset)), ..error }
    }

    /// Reports a failed system call.
    pub fn system(cause: &std::io::Error, call: &'static str, path: &str) -> Self {
        let error = Self::new(Kind::NoResources, format!("Could not {call} {path}: {cause}"));
        let detail = |errno| Detail::System { errno, call, path: path.into() };
        Self { detail: cause.raw_os_error().map(detail), ..error }
    }

    /// Gives a function that reports a failed call on a socket, which has no path to name.
    pub fn socket(call: &'static str) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::system(&cause, call, "")
    }

    /// Reports a failure that earlier checks should have ruled out.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Kind::Internal, format!("This is a bug in nexus-parallel: {cause}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::new(Kind::NoResources, "There is not enough memory for this task")
    }
}

/// Runs `work` and turns a panic in it into an error.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    // Work owns its inputs, so a panic leaves no half-changed state for others to see.
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::internal(format_args!("a native task panicked: {text}")))
    })
}
