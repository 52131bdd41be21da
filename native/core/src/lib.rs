//! The thread pool, the built-in tasks and the pipelines. Nothing here knows about Node.

pub mod args;
pub mod cached;
pub mod cancel;
pub mod error;
pub mod filter;
pub mod net;
pub mod pipeline;
pub mod pool;
pub mod task;
pub mod value;

#[cfg(test)]
/// Property tests draw the same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
