use hopscotch_python::{ErrorKind, Limits, run};

use crate::{ans, failure};

fn assert_stopped(reason: &str, sources: &[&str]) {
    for source in sources {
        let error = failure(source);
        assert!(
            error.kind() == ErrorKind::Limit && error.to_string().contains(reason),
            "{source:.200}\n{error}"
        );
    }
}

fn assert_too_deep(source: &str) {
    assert_stopped("600 levels deep", &[source]);
}

/// Runs on the stack that `Limits::depth` promises to stay within. An overflow aborts the tests.
fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    let bytes = if cfg!(debug_assertions) { 4 << 20 } else { 512 << 10 };
    std::thread::Builder::new().stack_size(bytes).spawn(test).unwrap().join().unwrap();
}

#[test]
fn an_endless_loop_is_stopped() {
    assert_eq!(
        failure("x = 0\nwhile True: x += 1").to_string(),
        "the program was stopped on line 2: it took more than 5000000 steps"
    );
    assert_stopped(
        "steps",
        &[
            "sum(range(10 ** 15))",
            "0.5 in range(10 ** 15)",
            "s = 'a' * 10 ** 7\nwhile True: 'b' in s",
            "a = [0] * 10 ** 6\nwhile True: a.insert(0, a.pop(0))",
            "a = b = ()\nfor _ in range(99): a, b = (a, a), (b, b)\na == b",
            "n = 10 ** 4000\npow(3, n, n + 1)",
            "int('1' * 10 ** 7)",
        ],
    );
}

#[test]
fn a_huge_power_is_stopped() {
    assert_eq!(
        failure("ans = 9 ** 9 ** 9").to_string(),
        "the program was stopped on line 1: it needs an integer of more than 16384 bits"
    );
    assert_stopped(
        "bits",
        &[
            "pow(2, 10 ** 100)",
            "1 << 10 ** 12",
            &"9".repeat(6000),
            "x = 3\nwhile True: x *= x",
            "import math\nmath.factorial(10 ** 30)",
            "import math\nmath.comb(10 ** 9, 10 ** 8)",
        ],
    );
}

#[test]
fn a_memory_bomb_is_stopped() {
    assert_stopped(
        "memory",
        &[
            "[0] * 10 ** 12",
            "'a' * 10 ** 30",
            "list(range(10 ** 12))",
            "s = 'a'\nwhile True: s += s",
            "a = [1]\nwhile True: a.extend(a)",
            "a = 'x' * 1000\nfor _ in range(3): a = a.replace('x', a)",
            "('x' * 10 ** 6).join(['a'] * 10 ** 5)",
            "'a'.center(10 ** 12)",
            "'%999999999999d' % 1",
            "('{0}' * 10 ** 5).format('x' * 10 ** 6)",
        ],
    );
}

#[test]
fn long_programs_and_long_output_are_stopped() {
    assert_stopped(
        "longer than 65536",
        &["while True: print('again')", "ans = 'a' * 10 ** 5", &"x = 1\n".repeat(20_000)],
    );
    assert_stopped("digits", &["f'{1.5:.999999}'"]);
}

#[test]
fn no_handler_can_catch_a_limit() {
    assert_stopped(
        "deep",
        &[
            "def f(): f()\ntry: f()\nexcept: ans = 1",
            "def f(): f()\ntry: f()\nexcept (RecursionError, BaseException): ans = 1",
            "def f():\n  try: f()\n  finally: return 1\nans = f()",
        ],
    );
}

#[test]
fn deep_recursion_is_stopped_by_every_route() {
    on_a_small_stack(|| {
        for body in [
            "f(x)",
            "1 + f(x)",
            "f'{f(x)}'",
            "[f(y) for y in [x]]",
            "sum(f(y) for y in [x])",
            "sorted([x], key=f)",
            "[x].sort(key=f)",
            "max([x], key=f)",
            "list(map(f, [x]))",
            "dict(map(f, [x]))",
            "set().union(filter(f, [x]))",
            "''.join(map(f, [x]))",
            "[0][f(x):]",
            "1 in map(f, [x])",
        ] {
            assert_too_deep(&format!("def f(x): return {body}\nf(0)"));
        }
        // Built-ins that call one another, with none of the program's frames between them.
        for wrap in ["map(abs, a)", "zip(a)", "enumerate(a)", "iter(a)", "(x for x in a)"] {
            assert_too_deep(&format!("a = [1]\nfor _ in range(9999): a = {wrap}\nlist(a)"));
        }
        for consume in [
            "sorted",
            "list",
            "dict",
            "max",
            "sum",
            "''.join",
            "set().union",
            "[].extend",
            "math.fsum",
        ] {
            let source = format!(
                "import math\na = []\nfor _ in range(9999): a = map({consume}, [a])\nlist(a)"
            );
            assert_too_deep(&source);
        }
    });
}

#[test]
fn deep_and_cyclic_values_are_stopped_when_walked_and_dropped_safely() {
    on_a_small_stack(|| {
        let deep = "a = b = ()\nd = {}\nfor _ in range(50000): a, b, d = (a,), (b,), {0: d}\n";
        for walk in ["ans = a", "print(d)", "a == b", "a < b", "{a}", "isinstance(1, a)"] {
            assert_too_deep(&format!("{deep}{walk}"));
        }
        assert_too_deep("a, b = [], []\na.append(a); b.append(b)\na == b");
        assert_too_deep("('{0:' * 1000 + '}' * 1000).format(1)");
        assert_eq!(ans(&format!("{deep}ans = len(a)")), "1");
    });
}

#[test]
fn deeply_nested_text_is_stopped_and_long_chains_are_not() {
    on_a_small_stack(|| {
        let nest =
            |open: &str, close: &str| format!("{}1{}", open.repeat(2000), close.repeat(2000));
        let blocks: String =
            (0..200).map(|depth| format!("{}def f():\n", " ".repeat(depth))).collect();
        assert_stopped("nested more than 50", &[&blocks, &format!("f'{}'", nest("{1:", "}"))]);
        for (open, close) in [
            ("(", ")"),
            ("{1:", "}"),
            ("f(", ")"),
            ("a[", "]"),
            ("-", ""),
            ("not ", ""),
            ("2**", ""),
            ("lambda a=", ":1"),
            ("1 if 1 else ", ""),
            ("[1 for a in ", "]"),
            ("1|1^1&1<<1+1*(", ")"),
            ("", "()"),
        ] {
            assert_stopped("nested more than 50", &[&nest(open, close)]);
        }
        let chains = format!(
            "if 0: pass\n{}else: ans = 0{}",
            "elif 0: pass\n".repeat(2000),
            "+1".repeat(10_000)
        );
        assert_eq!(ans(&chains), "10000");
    });
}

#[test]
fn calls_that_have_returned_use_no_memory() {
    let limits = Limits { memory_bytes: 1000, ..Limits::default() };
    let source = "def double(x): return 2 * x\nans = 0\nfor i in range(10000): ans += double(i)";
    assert_eq!(run(source, &limits).unwrap().ans.unwrap(), "99990000");
    assert_eq!(run("[0] * 100", &limits).unwrap_err().kind(), ErrorKind::Limit);
}
