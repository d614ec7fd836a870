use hopscotch_python::ErrorKind;

use crate::failure;

#[test]
fn importing_os_is_refused_by_name_before_anything_runs() {
    assert_eq!(
        failure("x = 1 / 0\nimport os").to_string(),
        "the program uses `import os` on line 2, which is not supported"
    );
}

#[test]
fn what_is_outside_the_subset_is_named_and_cannot_be_caught() {
    for (source, name) in [
        ("import math, sys", "import sys"),
        ("from os.path import join", "import os"),
        ("import numpy as np", "import numpy"),
        ("__import__('os')", "__import__"),
        ("open('file')", "open"),
        ("eval('1')", "eval"),
        ("input()", "input"),
        ("().__class__", "__class__"),
        ("class A: pass", "class"),
        ("with a: pass", "with"),
        ("def f(): yield 1", "yield"),
        ("match 1:\n        case 1: pass", "match"),
        ("'a'.encode()", "str.encode"),
        ("import math; math.gamma(2)", "math.gamma"),
        ("(-8) ** 0.5", "complex"),
        ("b'a'", "bytes"),
    ] {
        let error = failure(&format!("try:\n    {source}\nexcept:\n    ans = 0"));
        assert_eq!((error.kind(), error.line()), (ErrorKind::Unsupported, Some(2)), "{error}");
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn an_error_names_the_line_where_it_arose() {
    for (source, message) in [
        (
            "def f(x):\n\n    return 1 / x\nf(0)",
            "raised ZeroDivisionError on line 3: division by zero",
        ),
        (
            "if 0:\n    pass\nelif y:\n    pass",
            "raised NameError on line 3: name 'y' is not defined",
        ),
        (
            "'''a\nb'''\nans = $5",
            "has a syntax error on line 3: '$' has no meaning outside a string",
        ),
        ("a = 1\nb = (2 +\n3\n", "has a syntax error on line 2: `(` is never closed"),
        ("a = 1\nb = f'{a +}'", "has a syntax error on line 2: expected a value, found `)`"),
        ("assert 1 > 2", "raised AssertionError on line 1"),
    ] {
        assert_eq!(failure(source).to_string(), format!("the program {message}"));
    }
}

#[test]
fn a_message_stays_short_whatever_it_quotes() {
    assert!(failure("float('é' * 100000)").to_string().chars().count() < 300);
}
