//! Child processes, the cache folder and what runtimes record.
