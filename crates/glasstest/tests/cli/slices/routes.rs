//! Routes that a function or a value can take to where it matters. The line that ends in `!` must be in the static slice of
//! the last line that prints. A case's parts, between `§`s, go in place of those of its frame.

use super::slice;
use crate::support::Project;

#[test]
fn functions_in_python() {
    let frame = "total = 0\ndef add(n):\n    global total\n    total += n #!\n§\nprint(total)";
    let cases = [
        "list(map(lambda f: f(1), [add]))",
        "import functools\nfunctools.partial(add, 1)()",
        "for k, f in {'a': add}.items():\n    f(1)",
        "[f(1) for f in (add,)]",
        "d = dict(a=add)\nd['a'](1)",
        "def run(f=add):\n    f(1)\nrun()",
        "def run(**k):\n    k['f'](1)\nrun(f=add)",
        "d = {}\nd.setdefault('a', []).append(add)\nd['a'][0](1)",
        "def put(l, f):\n    l.append(f)\nl = []\nput(l, add)\nl[0](1)",
        "import collections\nd = collections.defaultdict(list)\nd['a'].append(add)\nfor f in d['a']:\n    f(1)",
        "class B:\n    def __init__(self):\n        self.l = []\n    def on(self, f):\n        self.l.append(f)\n    def go(self):\n        for f in self.l:\n            f(1)\nb = B()\nb.on(add)\nb.go()",
        "import dataclasses\n@dataclasses.dataclass\nclass D:\n    f: object\nD(add).f(1)",
        "import collections\nN = collections.namedtuple('N', 'f')\nN(add).f(1)",
        "class K:\n    def __call__(self):\n        add(1)\nK()()",
        "import types\nn = types.SimpleNamespace(f=add)\nn.f(1)",
        "class K:\n    @property\n    def f(self):\n        return add\nK().f(1)",
        "a, b = add, 1\na(1)",
        "d = {}\nd.get('a', add)(1)",
        "import contextlib\n@contextlib.contextmanager\ndef c():\n    yield add\nwith c() as f:\n    f(1)",
        "f = next(iter([add]))\nf(1)",
    ];
    check("a.py", frame, &cases);
}

#[test]
fn functions_in_javascript() {
    let frame = "let total = 0;\nfunction add(n) {\ntotal += n; // !\n}\n§\nconsole.log(total);";
    let cases = [
        "for (const [k, f] of Object.entries({ add })) f(1);",
        "Object.values({ add }).forEach((f) => f(1));",
        "const m = new Map([['a', add]]);\nm.get('a')(1);",
        "const m = new Map();\nm.set('a', add);\nm.forEach((f, k) => f(1));",
        "const t = { ...{ add } };\nconst k = 'add';\nt[k](1);",
        "const t = Object.assign({}, { add });\nconst k = 'add';\nt[k](1);",
        "const t = {};\nt.add = add;\nconst k = 'add';\nt[k](1);",
        "function run(f = add) { f(1); }\nrun();",
        "function run({ f }) { f(1); }\nrun({ f: add });",
        "const [f] = [add];\nf(1);",
        "const f = [add].find((x) => x);\nf(1);",
        "const f = [].concat(add)[0];\nf(1);",
        "const f = Array.of(add)[0];\nf(1);",
        "const f = add.bind(null);\nf(1);",
        "add.call(null, 1);",
        "Reflect.apply(add, null, [1]);",
        "const E = require('events');\nconst e = new E();\ne.on('x', add);\ne.emit('x', 1);",
        "const f = [add].reduce((a, b) => b, null);\nf(1);",
        "function run(...all) { all[0](1); }\nrun(add);",
        "function run() { arguments[0](1); }\nrun(add);",
        "function* g() { yield add; }\nfor (const f of g()) f(1);",
        "class K { static f = add; }\nK.f(1);",
        "const o = { get f() { return add; } };\no.f(1);",
        "const f = null ?? add;\nf(1);",
        "const t = {};\n(t.a ??= []).push(add);\nt.a[0](1);",
        "const t = {};\nconst k = 'a';\nt[k] = add;\nt.a(1);",
        "function put(l, f) { l.push(f); }\nconst l = [];\nput(l, add);\nl[0](1);",
        "const l = [];\nconst m = l;\nm.push(add);\nl[0](1);",
        "class B { constructor() { this.l = []; }\non(f) { this.l.push(f); }\ngo() { for (const f of this.l) f(1); } }\nconst b = new B();\nb.on(add);\nb.go();",
        "class B { constructor() { this.l = {}; }\non(k, f) { this.l[k] = this.l[k] || [];\nthis.l[k].push(f); }\ngo(k) { this.l[k].forEach((f) => f(1)); } }\nconst b = new B();\nb.on('a', add);\nb.go('a');",
        "class B { constructor() { this.l = new Map(); }\non(k, f) { this.l.set(k, []);\nthis.l.get(k).push(f); }\ngo(k) { this.l.get(k).forEach((f) => f(1)); } }\nconst b = new B();\nb.on('a', add);\nb.go('a');",
    ];
    check("a.js", frame, &cases);
}

#[test]
fn functions_in_java() {
    let frame = "import java.util.*;\nimport java.util.function.*;\nimport java.util.stream.*;\npublic class A {\nstatic int total;\nstatic void add(int n) {\ntotal += n; // !\n}\n§\npublic static void main(String[] w) {\n§\nSystem.out.println(total);\n}\n}";
    let cases = [
        "§List<IntConsumer> l = List.of(A::add);\nl.forEach(f -> f.accept(1));",
        "§Map<String, IntConsumer> m = new HashMap<>();\nm.put(\"a\", n -> add(n));\nm.get(\"a\").accept(1);",
        "static <T> T id(T t) { return t; }§IntConsumer f = id(A::add);\nf.accept(1);",
        "record R(IntConsumer f) {}§new R(A::add).f().accept(1);",
        "§IntStream.range(0, 2).forEach(A::add);",
        "§Optional.<IntConsumer>of(A::add).ifPresent(f -> f.accept(1));",
        "static void put(List<IntConsumer> l) { l.add(A::add); }§List<IntConsumer> l = new ArrayList<>();\nput(l);\nl.get(0).accept(1);",
    ];
    check("A.java", frame, &cases);
}

#[test]
fn functions_in_c() {
    let frame = "#include <stdio.h>\n#include <string.h>\nint total;\nstatic void add(int n) {\ntotal += n; // !\n}\n§\nint main(void) {\n§\nprintf(\"%d\", total);\n}";
    let cases = [
        "struct s { void (*f)(int); };\nstatic void init(struct s *p) { p->f = add; }§struct s v;\ninit(&v);\nv.f(1);",
        "static void get(void (**out)(int)) { *out = add; }§void (*f)(int);\nget(&f);\nf(1);",
        "struct s { void (*f)(int); };§struct s a = { add }, b;\nmemcpy(&b, &a, sizeof b);\nb.f(1);",
        "static void (*t[2])(int);\nstatic void on(int i, void (*f)(int)) { t[i] = f; }§on(0, add);\nt[0](1);",
    ];
    check("a.c", frame, &cases);
}

#[test]
fn functions_in_rust() {
    let frame = "use std::collections::HashMap;\nfn add(t: &mut i32) {\n*t += 3; // !\n}\n§\nfn main() {\nlet mut total = 0;\n§\nprintln!(\"{total}\");\n}";
    let cases = [
        "§let t: [fn(&mut i32); 1] = [add];\nt.iter().for_each(|f| f(&mut total));",
        "struct S { f: fn(&mut i32) }§let s = S { f: add };\n(s.f)(&mut total);",
        "struct S(Box<dyn Fn(&mut i32)>);§let s = S(Box::new(add));\n(s.0)(&mut total);",
        "§let mut m: HashMap<i32, fn(&mut i32)> = HashMap::new();\nm.insert(1, add);\nm[&1](&mut total);",
        "fn run<F: Fn(&mut i32)>(f: F, t: &mut i32) { f(t) }§run(add, &mut total);",
        "type H = fn(&mut i32);\nenum E { A(H) }\nfn go(e: E, t: &mut i32) { match e { E::A(f) => f(t) } }§go(E::A(add), &mut total);",
        "§let f = None.unwrap_or(add as fn(&mut i32));\nf(&mut total);",
        "§let t = vec![add];\nfor f in t { f(&mut total); }",
        "struct S<F> { f: F }\nimpl<F: Fn(&mut i32)> S<F> { fn go(&self, t: &mut i32) { (self.f)(t) } }§S { f: add }.go(&mut total);",
    ];
    check("a.rs", frame, &cases);
}

#[test]
fn values_in_python() {
    let frame = "v = 1\nv = 7 #!\n§\nprint(r)";
    let cases = [
        "try:\n    raise ValueError(v)\nexcept ValueError as e:\n    r = e.args",
        "r = []\na = r\na += [v]",
        "r = [[]]\nfor i, l in enumerate(r):\n    l.append(v)",
        "r = {}\nr.setdefault('a', []).append(v)",
        "r = [[]]\nfor a, b in zip(r, r):\n    a.append(v)",
        "class K:\n    def __setitem__(self, k, x):\n        self.x = x\nk = K()\nk[0] = v\nr = k.x",
        "class K:\n    def __getitem__(self, k):\n        return v\nr = K()[0]",
        "class K:\n    def __enter__(self):\n        return v\n    def __exit__(self, *a):\n        pass\nwith K() as r:\n    pass",
        "r = []\nclass K:\n    def __enter__(self):\n        pass\n    def __exit__(self, *a):\n        r.append(v)\nwith K():\n    pass",
        "class K:\n    def __add__(self, x):\n        return x\nr = K() + v",
        "class K: pass\nk = K()\nsetattr(k, 'x', v)\nr = k.x",
        "class K: pass\nk = K()\nvars(k).update(x=v)\nr = k.x",
        "def g():\n    x = yield\n    yield x\ni = g()\nnext(i)\nr = i.send(v)",
        "import io\ns = io.StringIO()\nprint(v, file=s)\nr = s.getvalue()",
        "import os\nos.environ['Z'] = str(v)\nr = os.environ['Z']",
        "import heapq\nr = []\nheapq.heappush(r, v)",
        "r = [0]\nr[:] = [v]",
        "r = {7: 1}\ndel r[v]",
        "match [v]:\n    case [r]:\n        pass",
        "[r := x for x in [v]]",
        "import json, io\ns = io.StringIO()\njson.dump(v, s)\nr = s.getvalue()",
        "import threading\nr = []\nt = threading.Thread(target=r.append, args=(v,))\nt.start()\nt.join()",
        "r = []\nput = r.append\nput(v)",
        "import random\nr = [1, 2]\nrandom.seed(v)\nrandom.shuffle(r)",
        "def f(**k):\n    return k['a']\nr = f(**{'a': v})",
        "import csv, io\ns = io.StringIO()\nw = csv.writer(s)\nw.writerow([v])\nr = s.getvalue()",
        "class K:\n    n = 0\n    @classmethod\n    def set(cls, x):\n        cls.n = x\nK.set(v)\nr = K().n",
        "class K:\n    @classmethod\n    def set(cls, x):\n        cls.n = x\nK.set(v)\nr = K.n",
        "import functools\ndef f(a, b):\n    return b\ng = functools.partial(f, 1)\nr = g(v)",
        "def f(x, l=[]):\n    l.append(x)\n    return l\nf(v)\nr = f(0)",
        "def f(x, *, seen={}):\n    return seen.setdefault(1, x)\nf(v)\nr = f(0)",
        "r = []\ndef f(x, l=r):\n    l.append(x)\nf(v)",
        "l = []\ndef f(l=l):\n    return len(l)\nl.extend(range(v))\nr = f()",
        "def g():\n    l = []\n    (lambda x, l=l: l.append(x))(v)\n    return l\nr = g()",
        "class K:\n    def __iadd__(self, x):\n        self.x = x\n        return self\na = K()\nb = a\nb += v\nr = a.x",
        "import numpy\nr = numpy.zeros(3)\ndef scale(a):\n    a *= v\nscale(r)",
        "import numpy as np\nr = np.zeros(3) + 1\nb = r\nb += v",
        "class K: pass\nK.x = v\nr = K().x",
        "class K:\n    @classmethod\n    def set(cls, x):\n        cls.n = x\nK.set(v)\nr = K().n",
        "class K:\n    n = 0\n    def set(self, x):\n        type(self).n = x\nK().set(v)\nr = K.n",
        "class K:\n    n = 0\n    def set(self, x):\n        self.__class__.n += x\nK().set(v)\nr = K().n",
        "class K: pass\nk = K()\nk.__dict__.update(x=v)\nr = k.x",
        "class K: pass\nk = K()\nk.x = v\nr = k.__dict__['x']",
        "class K:\n    def __getattr__(self, n):\n        return v\nr = K().x",
        "class K:\n    def __getattr__(self, n):\n        return self.d[n]\nk = K()\nk.d = {'x': v}\nr = k.x",
        "class K:\n    def __init__(self, d):\n        self.d = d\n    def __setitem__(self, k, x):\n        self.d[k] = x\nr = {}\nk = K(r)\nk[0] = v",
        "class K:\n    def get(self):\n        return v\n    x = property(get)\nr = K().x",
        "import itertools\nr = [[]]\nfor l in itertools.chain(r):\n    l.append(v)",
        "import itertools\nr = [[]]\nfor a, b in itertools.product(r, r):\n    a.append(v)",
        "def f():\n    f.x = v\nf()\nr = f.x",
        "i = iter(range(9))\nfor x in i:\n    if x == v:\n        break\nr = list(i)",
        "i = iter(range(9))\nfor n, x in enumerate(i):\n    if x == v:\n        break\nr = list(i)",
        "def skip(i, n):\n    for x in i:\n        if x == n:\n            return\ndef g():\n    yield from range(9)\ni = g()\nskip(i, v)\nr = next(i)",
        "i = (x for x in range(9))\nany(x == v for x in i)\nr = list(i)",
        "i = iter(range(9))\nv in i\nr = list(i)",
        "f = open('x')\nfor x in f:\n    if x == v:\n        break\nr = f.read()",
        "import os\nos.environ['Z'] = str(v)\nr = os.getenv('Z')",
        "import os, dotenv\ndotenv.load_dotenv(v)\nr = os.environ['Z']",
        "from os import environ\nimport os\nenviron['Z'] = str(v)\nr = os.environ['Z']",
        "import sys, argparse\nsys.argv.append(v)\nr = argparse.ArgumentParser().parse_args()",
        "with open('x', 'w') as f:\n    f.write(str(v))\nr = open('x').read()",
        "with open('x', 'w') as f:\n    print(v, file=f)\nr = open('x').read()",
        "from pathlib import Path\nPath('x').write_text(str(v))\nr = Path('x').read_text()",
    ];
    check("a.py", frame, &cases);
}

#[test]
fn values_in_javascript() {
    let frame = "let v = 1;\nv = 7; // !\n§\nconsole.log(r);";
    let cases = [
        "const o = { get f() {\nreturn v; } };\nconst r = o.f;",
        "let r;\nconst o = { set f(x) {\nr = x; } };\no.f = v;",
        "const r = [];\nfunction f(l = r) {\nl.push(v); }\nf();",
        "function f(a = v) {\nreturn a; }\nconst r = f();",
        "let r;\ntry { throw v; } catch (e) {\nr = e; }",
        "let r;\nfunction g() { throw new Error(v); }\ntry { g(); } catch (e) {\nr = e.message; }",
        "const r = {};\nconst { a } = { a: r };\na.x = v;",
        "const r = [];\nconst [a] = [r];\na.push(v);",
        "const r = {};\nObject.assign(r, { v });",
        "const r = [[]];\nr.forEach((l) => l.push(v));",
        "const r = new Map([['a', []]]);\nr.get('a').push(v);",
        "const r = { a: {} };\nfor (const k in r) r[k].x = v;",
        "const r = { a: {} };\nfor (const o of Object.values(r)) o.x = v;",
        "function* g() {\nconst x = yield 1;\nyield x; }\nconst i = g();\ni.next();\nconst r = i.next(v).value;",
        "const r = await new Promise((ok) => ok(v));",
        "let r;\nawait Promise.resolve(v).then((x) => {\nr = x; });",
        "const t = (s, x) => x;\nconst r = t`a${v}`;",
        "class K { #x = 0;\nset(x) { this.#x = x; }\nget() { return this.#x; } }\nconst k = new K();\nk.set(v);\nconst r = k.get();",
        "class K { static n = 0;\nstatic set(x) { this.n = x; } }\nK.set(v);\nconst r = K.n;",
        "function f(x) { this.x = x; }\nconst r = {};\nf.call(r, v);",
        "function f(x) { this.x = x; }\nconst r = {};\nconst g = f.bind(r);\ng(v);",
        "globalThis.z = v;\nconst r = globalThis.z;",
        "process.env.Z = v;\nconst r = process.env.Z;",
        "const r = { 7: 1 };\ndelete r[v];",
        "const r = [1, 2];\nr.length = v;",
        "const r = new Uint8Array(2);\nconst s = r.subarray(0, 1);\ns[0] = v;",
        "const p = {};\nconst o = Object.create(p);\np.x = v;\nconst r = o.x;",
        "const r = { a: {} };\nconst c = { ...r };\nc.a.x = v;",
        "let r = 0;\nswitch (v) { case 7:\nr = 1; }",
        "let a, r;\n[a, r] = [0, v];",
        "const o = { x: 0 };\nconst w = new Proxy(o, {});\nw.x = v;\nconst r = o.x;",
        "class B { constructor(x) { this.x = x; } }\nclass D extends B {}\nconst r = new D(v).x;",
        "const E = require('events');\nconst e = new E();\nlet r;\ne.on('x', (x) => {\nr = x; });\ne.emit('x', v);",
        "const o = { toString() {\nreturn v; } };\nconst r = `${o}`;",
        "const o = { *[Symbol.iterator]() {\nyield v; } };\nconst r = [...o];",
        "class K {}\nK.prototype.x = v;\nconst r = new K().x;",
        "class K { static n = 0;\nset(x) { this.constructor.n = x; } }\nnew K().set(v);\nconst r = K.n;",
        "function f() {\nf.n = v; }\nf();\nconst r = f.n;",
        "const i = [1, 7, 9].values();\nfor (const x of i) if (x == v) break;\nconst r = [...i];",
        "globalThis.z = v;\nconst r = z;",
        "const r = [];\nr // new item\n.push(v);",
        "function keys(o) { o.x = v; }\nconst r = {};\nkeys.call(null, r);",
        "const r = [];\nArray.prototype.push.call(r, v);",
        "require('dotenv').config({ path: v });\nconst r = process.env.Z;",
        "const c = require('child_process');\nprocess.env.TZ = v;\nconst r = c.execSync('date');",
    ];
    check("a.js", frame, &cases);
}

#[test]
fn values_in_java() {
    let frame = "import java.util.*;\nimport java.util.function.*;\nimport java.util.stream.*;\npublic class A {\n§\npublic static void main(String[] w) throws Exception {\nint v = 7; // !\n§\nSystem.out.println(r);\n}\n}";
    let cases = [
        "§int[] r = new int[1];\nSystem.arraycopy(new int[] {v}, 0, r, 0, 1);",
        "§int[] r = new int[1];\nArrays.fill(r, v);",
        "§Map<Integer, List<Integer>> r = new HashMap<>();\nr.computeIfAbsent(1, k -> new ArrayList<>()).add(v);",
        "§StringBuilder r = new StringBuilder();\nr.append(1).append(v);",
        "§java.io.StringWriter r = new java.io.StringWriter();\njava.io.PrintWriter p = new java.io.PrintWriter(r);\np.print(v);",
        "§List<Integer> r = new ArrayList<>();\nStream.of(v).forEach(r::add);",
        "§List<Integer> r = new ArrayList<>(List.of(1));\nListIterator<Integer> i = r.listIterator();\ni.next();\ni.set(v);",
        "§String r = \"\";\ntry { throw new Exception(\"\" + v); } catch (Exception e) {\nr = e.getMessage(); }",
        "§List<Integer> r = new ArrayList<>();\nCollections.addAll(r, v);",
        "§System.setProperty(\"z\", \"\" + v);\nString r = System.getProperty(\"z\");",
        "§List<Integer> r = new ArrayList<>(List.of(1));\nr.replaceAll(x -> v);",
        "§Map<Integer, Integer> r = new HashMap<>(Map.of(1, 1));\nr.replace(1, v);",
        "§StringBuilder r = new StringBuilder(\"ab\");\nr.replace(0, 1, \"\" + v);",
        "class I { int get() { return x; } }\nint x;\nint go(int v) {\nI i = new I();\nx = v;\nreturn i.get(); }§int r = new A().go(v);",
        "class I { void set(int v) { x = v; } }\nint x;\nint go(int v) {\nI i = new I();\ni.set(v);\nreturn x; }§int r = new A().go(v);",
        "class I { void set(int v) { A.this.x = v; } }\nint x;\nint go(int v) {\nI i = new I();\ni.set(v);\nreturn x; }§int r = new A().go(v);",
        "int x;\nint go(int v) {\nRunnable i = new Runnable() { public void run() { x = v; } };\ni.run();\nreturn x; }§int r = new A().go(v);",
        "int x;\nIterator<Integer> it() { return new Iterator<>() { public boolean hasNext() { return true; }\npublic Integer next() { return x; } }; }§A a = new A();\na.x = v;\nint r = a.it().next();",
        "int x;\nclass I { int get() { return x; } }\nI it() { return new I(); }§A a = new A();\na.x = v;\nint r = a.it().get();",
        "int x;\nIntSupplier it() { return () -> x; }§A a = new A();\nIntSupplier s = a.it();\na.x = v;\nint r = s.getAsInt();",
        "static class R implements AutoCloseable { int[] o; int v; R(int[] o, int v) { this.o = o; this.v = v; }\npublic void close() { o[0] = v; } }§int[] r = {0};\ntry (R x = new R(r, v)) {}",
        "int x;\nclass I { void set(int v) { x = v; } }§A a = new A();\nA.I i = a.new I();\ni.set(v);\nint r = a.x;",
        "§new java.io.FileWriter(\"x\").append(\"\" + v).close();\nint r = new java.io.FileReader(\"x\").read();",
    ];
    check("A.java", frame, &cases);
}

#[test]
fn values_in_c() {
    let frame = "#include <stdio.h>\n#include <string.h>\n#include <stdlib.h>\n#include <stdarg.h>\n§\nint main(void) {\nint v = 7; // !\n§\nprintf(\"%d\", r);\n}";
    let cases = [
        "§int r;\nmemcpy(&r, &v, sizeof r);",
        "§char b[9];\nint r;\nsprintf(b, \"%d\", v);\nsscanf(b, \"%d\", &r);",
        "union u { int a; unsigned b; };§union u x;\nx.a = v;\nint r = x.b;",
        "static int f(int n, ...) { va_list l;\nva_start(l, n);\nreturn va_arg(l, int); }§int r = f(1, v);",
        "§int a[2];\nint *p = a;\n*++p = v;\nint r = a[1];",
        "§char b[] = \"ab\";\n*strchr(b, 'b') = v;\nint r = b[1];",
        "struct s { int a; };§struct s x;\n*(int *)&x = v;\nint r = x.a;",
        "static int f(int x) { static int l;\nint o = l;\nl = x;\nreturn o; }§f(v);\nint r = f(0);",
        "§int *p = malloc(4);\n*p = v;\nint *q = realloc(p, 8);\nint r = *q;",
        "§srand(v);\nint r = rand();",
        "§FILE *f = fopen(\"x\", \"w\");\nfputc(v, f);\nfclose(f);\nint r = fgetc(fopen(\"x\", \"r\"));",
    ];
    check("a.c", frame, &cases);
}

#[test]
fn values_in_rust() {
    let frame = "use std::collections::*; use std::rc::Rc; use std::cell::*; use std::sync::*;\n§\nfn main() {\nlet v = 7; // !\n§\nprintln!(\"{:?}\", r);\n}";
    let cases = [
        "§let r = Rc::new(RefCell::new(0));\nlet c = r.clone();\n*c.borrow_mut() = v;",
        "§let r = Rc::new(Cell::new(0));\nlet c = Rc::clone(&r);\nc.set(v);",
        "§let (tx, rx) = mpsc::channel();\ntx.send(v).unwrap();\nlet r = rx.recv();",
        "§let mut r = 0;\nlet mut o = v;\nstd::mem::swap(&mut r, &mut o);",
        "§let mut r = 0;\nstd::mem::replace(&mut r, v);",
        "§let mut r = HashMap::new();\n*r.entry(1).or_insert(0) += v;",
        "§let mut r = Some(0);\nif let Some(x) = &mut r {\n*x = v; }",
        "§let mut r = [0, 0];\nlet (a, _) = r.split_at_mut(1);\na[0] = v;",
        "§let mut r = 0;\nlet mut f = |x| r = x;\nf(v);",
        "§let mut r = String::new();\nuse std::fmt::Write;\nwrite!(r, \"{v}\").unwrap();",
        "struct G<'a>(&'a mut i32, i32);\nimpl Drop for G<'_> { fn drop(&mut self) {\n*self.0 = self.1; } }§let mut r = 0;\n{ let _g = G(&mut r, v); }",
        "struct W(i32);\nimpl From<i32> for W { fn from(x: i32) -> W {\nW(x) } }§let w: W = v.into();\nlet r = w.0;",
        "§let r = Arc::new(Mutex::new(0));\nlet c = r.clone();\nstd::thread::spawn(move || *c.lock().unwrap() = v).join().unwrap();",
        "§let mut r = [0];\nr.copy_from_slice(&[v]);",
        "§let mut r = vec![vec![]];\nr.iter_mut().for_each(|l| l.push(v));",
        "§let mut r = Some(0);\nr.replace(v);",
        "§let r = Cell::new(0);\nr.replace(v);",
        "struct G<'a> { o: &'a mut i32, v: i32 }\nimpl Drop for G<'_> { fn drop(&mut self) {\n*self.o = self.v; } }§let mut r = 0;\n{ let _g = G { o: &mut r, v }; }",
        "struct G<'a>(&'a mut i32, i32);\nimpl G<'_> { fn go(&mut self) {\n*self.0 = self.1; } }§let mut r = 0;\nG(&mut r, v).go();",
        "§let mut i = 0..9;\nfor x in &mut i { if x == v { break; } }\nlet r = i.next();",
        "§let mut i = 0..9;\nfor x in i.by_ref() { if x == v { break; } }\nlet r = i.next();",
        "fn skip(i: &mut impl Iterator<Item = i32>, v: i32) { for x in i { if x == v { break; } } }§let mut i = 0..9;\nskip(&mut i, v);\nlet r = i.next();",
        "§let mut i = 0..9;\ni.find(|x| *x == v);\nlet r = i.next();",
    ];
    check("a.rs", frame, &cases);
}

#[test]
fn a_name_that_the_library_has_too_says_nothing() {
    let cases = [
        "path = []\npath.append(v)\nr = path",
        "import string\ndef f(string):\n    string.append(v)\nr = []\nf(r)",
        "import sys\nsys.path.append(v)\nr = sys.path",
        "import io\nstdout = io.StringIO()\nstdout.write(str(v))\nr = stdout.getvalue()",
        "import operator\nr = [0]\noperator.setitem(r, 0, v)",
        "import os\nos.remove(str(v))\nr = os.path.isfile('7')",
        "from shutil import copy\ncopy(str(v), 'x')\nr = open('x').read()",
        "import queue\nq = queue.Queue()\nq.put(1)\nif v: q.get()\nr = q.qsize()",
        "import numpy as np\nr = np.zeros(4)\nnp.split(r, 2)[0][0] = v",
        "import requests\nrequests.put('u', v)\nr = requests.get('u')",
    ];
    check("a.py", "v = 7 #!\n§\nprint(r)", &cases);
    let cases = ["const path = r;\npath.push(v);", "const o = { path: r };\no.path.push(v);"];
    check("a.js", "const r = [];\nconst v = 7; // !\n§\nconsole.log(r);", &cases);
    let cases = [
        "List<Integer> out = new ArrayList<>();\nout.add(v);\nObject r = out;",
        "java.nio.ByteBuffer b = java.nio.ByteBuffer.allocate(9);\nb.limit(v);\nint r = b.remaining();",
        "Integer[] r = new Integer[1];\nList.of(v).toArray(r);",
    ];
    let frame = "import java.util.*;\nclass A { void f() {\nint v = 7; // !\n§\nSystem.out.println(r);\n} }";
    check("A.java", frame, &cases);
}

#[test]
fn what_is_known_to_change_nothing_passes_nothing_on() {
    let cases = [
        "r = list(map(int, '19'))\nfor x in r:\n    if x == v:\n        break",
        "r = [x for x in zip('a', 'b')]\nv in r",
        "def f(n):\n    n += v\nr = int(input())\nf(r)",
        "import sys\nsys.stdout.write(str(v))\nr = input()",
        "from datetime import timedelta\nd = timedelta(v)\nr = timedelta(1)",
        "from os import path\nr = [input()]\npath.join(r, v)",
        "class K: pass\na = K()\nb = K()\na.x = v\nr = b.x",
    ];
    check("a.py", "v = 7 #?\n§\nprint(r)", &cases);
    let cases = [
        "const r = Object.keys({});\nfor (const x of r) if (x == v) break;",
        "const path = require('path');\nconst r = [];\npath.relative(r, v);",
        "const r = {};\nObject.prototype.hasOwnProperty.call(r, v);",
    ];
    check("a.js", "const v = 7; // ?\n§\nconsole.log(r);", &cases);
}

#[test]
fn a_call_through_a_long_table_may_be_of_any_of_its_functions() {
    let handlers: String = (0..120).map(|it| format!("def h{it}():\n    seen.append({it}) #!\n")).collect();
    let table: Vec<_> = (0..120).map(|it| format!("h{it}")).collect();
    let frame = format!(
        "seen = []\n{handlers}def idle():\n    seen.clear() #?\ntable = [{}]\n§\nprint(seen)",
        table.join(", ")
    );
    check("a.py", &frame, &["table[int(input())]()", "list(map(lambda f: f(), table))"]);
}

#[test]
fn a_value_whose_type_holds_no_function_is_not_called() {
    let frame = "fn add(t: &mut i32) {\n*t += 1; // ?\n}\nfn count<T>(all: &[T]) -> usize {\nall.iter().map(|_| 1).max().unwrap_or(0)\n}\n\
        fn main() {\nlet mut total = 0;\n§\nprintln!(\"{total}\");\n}";
    check("a.rs", frame, &["let n = count(&[add]);\nstd::hint::black_box((n, &mut total));"]);
}

/// A line that ends in `?` must not be in the slice.
fn check(file: &str, frame: &str, cases: &[&str]) {
    let mut faults = Vec::new();
    for case in cases {
        let text = case.split('§').fold(frame.to_string(), |text, part| text.replacen('§', part, 1));
        let lines: Vec<_> = text.lines().collect();
        let last = lines.iter().rposition(|it| it.contains("print") || it.contains("console.log")).unwrap();
        let found = slice(&Project::new(&[(file, &format!("{text}\n"))]), &[&format!("{file}:{}", last + 1)]);
        let is_wrong = |(number, line): (u64, &&str)| {
            line.ends_with(if found.contains(&(file.into(), number)) { '?' } else { '!' })
        };
        faults.extend((1..).zip(&lines).any(is_wrong).then_some(*case));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
