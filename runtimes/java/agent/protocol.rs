//! The files through which the agent and glasstest talk, in a folder of the run's. Both include this.

#![allow(dead_code)] // Neither uses all of it.

pub const FOLDER: &str = "java";
/// Separated by NULs: the agent's path, glasstest's, the project's, then each source as `package/File.java`.
pub const SETTINGS_FILE: &str = "settings";
/// For each class of the user's that has a measured twin: `FINGERPRINT BASE OFFSET LENGTH BUNDLE`, where the bundle is
/// a file in [`BUNDLES_FOLDER`]. For one that has none, only its fingerprint.
pub const SWAPS_FILE: &str = "swaps";
/// Beside the folder that the agent is in.
pub const BUNDLES_FOLDER: &str = "compiled";
/// Holds a file for each of the user's compilations: its folder, then javac's arguments, each followed by a NUL.
pub const BUILDS_FOLDER: &str = "builds";
/// In a recording for mutation, holds a file for each JVM that ran tests.
pub const ROSTERS_FOLDER: &str = "rosters";
/// Exists once a build's JaCoCo has been switched off.
pub const JACOCO_FILE: &str = "jacoco";

/// `runtime JAVA_HOME`: prints the folder of the compiled runtime.
pub const RUNTIME_HOOK: &str = "runtime";
/// `compile JAVA_HOME [LOCATION]`, with the class path as its input: adds the swaps for the classes in a folder or jar,
/// or else for those of the project on the class path.
pub const COMPILE_HOOK: &str = "compile";
