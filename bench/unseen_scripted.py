"""Python and JavaScript projects of other kinds than those that glasstest was tuned on."""

from subjects import Subject, npm_install


def _venv(packages: str) -> str:
    return f"python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install {packages}"


REACT_CALENDAR_FILES = {
    "vitest.config.mjs": (
        'export default { esbuild: { jsx: "automatic" },'
        ' test: { environment: "happy-dom", setupFiles: "vitest.setup.mjs", watch: false } };\n'
    ),
    "vitest.setup.mjs": """\
import "@testing-library/jest-dom/vitest";
import { cleanup } from "@testing-library/react";
import { afterEach } from "vitest";

afterEach(cleanup);
""",
}

POSTGRES_TESTS = (
    "tsc --build packages/pg-protocol && mocha packages/pg-protocol/dist/*.test.js packages/pg-connection-string/test"
    " && make -C packages/pg test-unit"
)

SUBJECTS = (
    Subject(
        name="flask",
        language="python",
        runner="pytest",
        registry="pypi",
        package="flask",
        version="3.1.2",
        sources=("src/flask",),
        command=".venv/bin/python -m pytest -q",
        env={"PYTHONPATH": "src"},
        setup=(_venv("-e . pytest==8.4.2 asgiref==3.9.1 python-dotenv==1.1.1 click==8.2.1 werkzeug==3.1.3"),),
    ),
    Subject(
        name="structlog",
        language="python",
        runner="pytest",
        registry="pypi",
        package="structlog",
        version="25.4.0",
        sources=("src/structlog",),
        command=".venv/bin/python -m pytest -q -n 2 --dist loadfile --randomly-seed 1",
        note="Its tests are in a fixed order, since some orders fail.",
        env={"PYTHONPATH": "src"},
        setup=(
            _venv(
                "-e . pytest==8.4.2 pytest-asyncio==1.2.0 pytest-xdist==3.8.0 pytest-randomly==4.0.1"
                " freezegun==1.5.5 pretend==1.0.9 simplejson==3.20.2"
            ),
        ),
    ),
    Subject(
        name="django-taggit",
        language="python",
        runner="unittest",
        registry="debian",
        package="django-taggit",
        version="3.1.0",
        sources=("taggit",),
        command=".venv/bin/python -m django test --settings=tests.settings",
        setup=(_venv("django==4.1.13 djangorestframework==3.14.0"),),
    ),
    Subject(
        name="simplejson",
        language="python",
        runner="unittest",
        registry="pypi",
        package="simplejson",
        version="3.20.2",
        sources=("simplejson",),
        command="sh -c '.venv/bin/python setup.py -q build_ext --inplace && .venv/bin/python -m unittest'",
        setup=(_venv("setuptools==80.9.0"),),
        note="Its extension in C is measured too.",
    ),
    Subject(
        name="express",
        language="javascript",
        runner="mocha",
        registry="debian",
        package="node-express",
        version="4.18.2",
        sources=("index.js", "lib"),
        command="node_modules/.bin/mocha --require test/support/env --reporter dot --check-leaks test/",
        setup=(
            "rm test/express.json.js",
            *npm_install("mocha@10.0.0 supertest@6.3.0 after@0.8.2 cookie-parser@1.4.6 method-override@3.0.0"),
        ),
        note="Without the acceptance tests of its examples, and express.json.js, which expects older Node's messages.",
    ),
    Subject(
        name="react-calendar",
        language="javascript",
        runner="vitest",
        registry="npm",
        package="react-calendar",
        version="5.1.0",
        sources=("src",),
        command="node_modules/.bin/vitest run src/Calendar src/shared",
        files=REACT_CALENDAR_FILES,
        setup=(
            "rm -r dist",
            *npm_install(
                "vitest@2.1.9 happy-dom@12.10.3 react@18 react-dom@18"
                " @testing-library/dom@10 @testing-library/jest-dom@6 @testing-library/react@16"
            ),
        ),
        note="The tests of Calendar and shared, to keep the run short. The package lacks Vitest's settings.",
    ),
    Subject(
        name="node-postgres",
        language="javascript",
        runner="mocha",
        registry="debian",
        package="node-postgres",
        version="8.8.0",
        sources=("packages/pg/lib", "packages/pg-connection-string", "packages/pg-protocol/src"),
        command="npm test",
        setup=(
            # Debian adds dependencies beside the project's own folders.
            "find . -mindepth 2 -maxdepth 2 -name package.json -printf '%h\\n' | xargs rm -r",
            "rm packages/pg/test/unit/connection-parameters/creation-tests.js",
            "npm pkg delete devDependencies scripts.prepublish --workspaces",
            f"npm pkg delete scripts && npm pkg set scripts.test='{POSTGRES_TESTS}'",
            *npm_install(
                "typescript@4.9.5 mocha@7.2.0 chai@4 chunky@0.0.0 async@2.6.4"
                " @types/chai@4.2.7 @types/mocha@5 @types/node@12"
            ),
        ),
        note="The tests of three of its workspaces that need no database or name server. Only Mocha's are counted.",
    ),
    Subject(
        name="qs",
        language="javascript",
        runner="tape",
        registry="npm",
        package="qs",
        version="6.14.0",
        sources=("lib",),
        command="node_modules/.bin/tape test/**/*.js",
        setup=(
            "npm pkg delete scripts.pretest scripts.posttest",
            *npm_install(
                "tape@5.9.0 nyc@10.3.2 es-value-fixtures@1 for-each@0.3 has-bigints@1 has-override-mistake@1"
                " has-property-descriptors@1 has-proto@1 has-symbols@1 iconv-lite@0.5 mock-property@1"
                " object-inspect@1 safer-buffer@2"
            ),
        ),
    ),
)
