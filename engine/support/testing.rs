//! What unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Settings for a property test that tries the same cases in every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0x0075_6270), failure_persistence: None, ..Config::default() }
}
