//! Coverage criteria: from the model to probes, and from flags to coverage.
