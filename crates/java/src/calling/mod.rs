//! Evaluating and calling Java methods, and writing tests of them.

mod signatures;
mod tests;

use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::Operation::*;
use glasstest_model::{
    Calling, Evaluation, Harness, HarnessRequest, Module, Numbers, Parameter, Reading, Signature, Source,
    StandardInput, Suite, Texts, listed,
};

use crate::side::builds::Build;
use crate::{Java, layout, syntax};

#[rustfmt::skip]
static EVALUATION: Evaluation = Evaluation {
    numbers: Numbers::Wrapping,
    texts: Texts::OfUnits,
    has_python_sequences: false,
    values_change_in_place: false,
    words: ["&&", "||", "!", "true", "false", "null", "{}.length"],
    library: &[
        (".length", Length), (".size", Length), (".isEmpty", IsEmpty), ("Math.abs", Absolute), ("Math.min", Least),
        ("Math.max", Greatest), ("Math.floorDiv", FloorDivide), ("Math.floorMod", FloorRemainder), (".charAt", Item),
        (".get", Item), (".add", Append), (".toCharArray", Same), (".toString", Same), (".substring", Part),
        (".equals", Equals), (".startsWith", StartsWith), (".endsWith", EndsWith), (".contains", Contains),
        (".indexOf", IndexOf), ("Character.isDigit", IsDigit), ("Character.isLetter", IsLetter),
        ("Character.isWhitespace", IsSpace), ("Character.isUpperCase", IsUpper), ("Character.isLowerCase", IsLower),
        ("Integer.parseInt", ToInteger), ("Long.parseLong", ToInteger),
    ],
    effects: &[
        "FileOutputStream", "FileWriter", "RandomAccessFile", "FileChannel", "PrintWriter", "PrintStream", "ProcessBuilder",
        "Runtime.getRuntime", "Socket", "ServerSocket", "DatagramSocket", "SocketChannel", "ServerSocketChannel",
        "InetAddress", "HttpClient", "DriverManager", "InitialContext", "Desktop", "FileUtils", "Files.write*",
        "Files.delete*", "Files.create*", "Files.move", "Files.copy", "Files.new*", "Files.set*", "System.load*",
        ".openConnection", ".openStream", ".createNewFile", ".createTempFile", ".mkdir*", ".renameTo", ".deleteOnExit",
        "File",
    ],
    returning_twice: &[],
    samples: &[],
    input: StandardInput {
        signs: &["System.in"],
        readers: &[
            ("nextLine", Reading::Line), ("readLine", Reading::Line), ("next", Reading::Word), ("nextInt", Reading::Word),
            ("nextLong", Reading::Word), ("nextDouble", Reading::Word), ("nextFloat", Reading::Word),
            ("hasNext", Reading::HasMore), ("hasNextInt", Reading::HasMore), ("hasNextLine", Reading::HasMore),
            ("split", Reading::Splits), ("trim", Reading::Tidies), ("strip", Reading::Tidies),
            ("toLowerCase", Reading::Tidies), ("parseInt", Reading::Tidies), ("parseLong", Reading::Tidies),
            ("parseDouble", Reading::Tidies),
        ],
        cost_of_a_run: 40,
    },
};

const FAULTS: [&str; 8] = [
    "NullPointerException",
    "ArithmeticException",
    "OutOfBoundsException",
    "NegativeArraySizeException",
    "ClassCastException",
    "AssertionError",
    "StackOverflowError",
    "OutOfMemoryError",
];

impl Calling for Java {
    fn evaluation(&self) -> &'static Evaluation {
        &EVALUATION
    }

    fn signatures(&self, source: &Source, module: &Module) -> Vec<Signature> {
        signatures::of(source, module)
    }

    fn predicate(&self, parameters: &[Parameter], expression: &str) -> String {
        precondition("Precondition", parameters, expression)
    }

    fn harness(&self, request: &HarnessRequest) -> Result<Harness> {
        let (folder, path) = (request.folder, &request.source.path);
        let package = syntax::package_of(&request.source.text).replace('/', ".");
        let mut harness = Harness::default();
        harness.files.push((
            "GlasstestCaller.java".into(),
            include_str!("../../../../runtimes/java/GlasstestCaller.java").into(),
        ));
        let mut words = Vec::new();
        let in_package = |class: &str| glasstest_model::qualified_name(&package, class);
        for (at, (signature, expression)) in request.functions.iter().enumerate() {
            let own = &signature.parameters[usize::from(signature.has_receiver)..];
            let types: Vec<_> = own.iter().map(|it| signatures::erased(&it.spelling)).collect();
            let class = format!("GlasstestPrecondition{at}");
            words.extend([
                in_package(&signature.owner.replace('.', "$")),
                format!("{}({})", signature.name, types.join(",")),
                expression.as_ref().map_or(String::new(), |_| in_package(&class)),
            ]);
            if let Some(expression) = expression {
                let head = if package.is_empty() { String::new() } else { format!("package {package};\n") };
                let text = head + "import java.util.*;\n" + &precondition(&class, &signature.parameters, expression);
                harness.files.push((format!("{class}.java"), text));
            }
        }
        let depth = 1 + package.split('.').filter(|it| !it.is_empty()).count();
        let root = Path::new(path).ancestors().nth(depth).unwrap_or(Path::new("")).to_string_lossy();
        // What Maven or Gradle has built already need not be compiled.
        let module = root.strip_suffix("src/main/java").unwrap_or("");
        let mut built = format!("{folder}/classes:./{module}target/classes:./{module}build/classes/java/main");
        let latest = Build::latest_of(request.original, path).unwrap_or_default();
        built.extend(latest.class_path.iter().map(|it| format!(":{}", it.display())));
        let encoding = shlex::try_quote(if latest.encoding.is_empty() { "UTF-8" } else { &latest.encoding })?;
        let class_path = format!("-cp {}\"${{CLASSPATH:+:$CLASSPATH}}\"", shlex::try_quote(&built)?);
        let [root, path] = [&*root, path].map(|it| shlex::try_quote(&format!("./{it}")).map(String::from));
        harness.build = Some(format!(
            "javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn -proc:none -encoding {encoding} -d {folder}/classes \
             {class_path} -sourcepath {} {} {folder}/*.java",
            root?, path?
        ));
        let words = match request.script() {
            Some(script) => vec![in_package(&script.owner.replace('.', "$"))],
            None => [vec!["-ea".into(), "GlasstestCaller".into()], words].concat(),
        };
        harness.run = format!(
            "exec java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-OmitStackTraceInFastThrow \
             -Dfile.encoding=UTF-8 {class_path} {}",
            shlex::try_join(words.iter().map(String::as_str))?
        );
        Ok(harness)
    }

    fn frameworks(&self, project: &Path) -> Vec<&'static str> {
        if layout::has_only_junit_4(project) { vec!["junit4", "junit5"] } else { vec!["junit5", "junit4"] }
    }

    fn place_for_tests(&self, _project: &Path, source: &Path, subject: &str) -> Option<PathBuf> {
        let letters = subject.split('_').flat_map(|word| {
            word.chars().enumerate().map(|(at, it)| if at == 0 { it.to_ascii_uppercase() } else { it })
        });
        let beside = source.with_file_name(letters.collect::<String>() + "Test.java");
        Some(beside.to_string_lossy().replacen("src/main/java/", "src/test/java/", 1).into())
    }

    fn write_tests(&self, suite: &Suite) -> Result<String> {
        Ok(tests::write(suite))
    }

    fn is_fault(&self, kind: &str, _message: &str) -> bool {
        FAULTS.iter().any(|it| kind.ends_with(it))
    }

    fn uncaught(&self, errors: &str) -> Option<(String, String)> {
        let line = errors.split_once("Exception in thread \"main\" ")?.1.lines().next()?;
        let (kind, message) = line.split_once(": ").unwrap_or((line, ""));
        Some((kind.into(), message.into()))
    }
}

fn precondition(class: &str, parameters: &[Parameter], expression: &str) -> String {
    let parameters = listed(parameters, |it| format!("{} {}", it.spelling, it.name));
    format!("class {class} {{ static boolean holds({parameters}) {{ return ({expression}); }} }}\n")
}
