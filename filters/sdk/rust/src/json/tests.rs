use super::{get, leap_to_member, member, walk_to_member};

const DOC: &[u8] =
    br#" { "skip": {"a": "}\"]", "n": 1}, "n" : -12, "f": 2.5e1, "ok": true, "no": null,
    "caf\u00e9": "a\n\ud83d\ude00\ud83d!", "list": [1, [2], {"id": "x"}], "none": [ ] }"#;

fn text(path: &str) -> Option<String> {
    get(DOC, path).map(|value| String::from_utf8(value.text().into_owned()).unwrap())
}

#[test]
fn follows_paths() {
    for (path, want) in [
        ("skip.a", "}\"]"),
        ("n", "-12"),
        ("café", "a\n😀\u{fffd}!"),
        ("list.1", "[2]"),
        ("list.2.id", "x"),
    ] {
        assert_eq!(text(path).as_deref(), Some(want), "{path}");
    }
    for path in ["a", "n.x", "list.3", "list.x", "none.0"] {
        assert_eq!(text(path), None, "{path}");
    }
}

#[test]
fn leaping_finds_what_walking_does() {
    let decoys = [
        r#""a":1"#,
        r#""a":"key""#,
        r#""keys":"k""#,
        r#""ke":"\"key\":0""#,
        r#""a":{"key":0}"#,
        r#""a":["key"]"#,
        r#""k\u0065y":0"#,
        r#""key" : 0"#,
        r#""a":"}""#,
        r#""a":1},{"b":2"#,
    ];
    for (decoy, pad) in decoys
        .iter()
        .flat_map(|decoy| (0..70).map(move |pad| (decoy, pad)))
    {
        let members = format!(r#""pad":"{}",{decoy},"key":7}}"#, "k".repeat(pad));
        let members = members.as_bytes();
        for key in ["key", "k", "a", "", ",", r#"a":1,"key"#].map(str::as_bytes) {
            assert_eq!(
                member(members, key),
                walk_to_member(members, key),
                "{decoy} after {pad}"
            );
        }
    }
    assert_eq!(
        leap_to_member(br#""a":"b","key":7}"#, b"key"),
        Some(&b"7}"[..])
    );
}

#[test]
fn integers_match_the_standard_library() {
    for text in [
        "0",
        "007",
        "-",
        "-1",
        "1e3",
        "999999999999999999",
        "9223372036854775807",
        "9223372036854775808",
    ] {
        assert_eq!(
            get(text.as_bytes(), "").unwrap().as_i64(),
            text.parse().ok(),
            "{text}"
        );
    }
}

#[test]
fn converts_only_values_of_the_right_type() {
    let value = |path| get(DOC, path).unwrap();
    assert_eq!(
        (value("n").as_i64(), value("f").as_i64()),
        (Some(-12), None)
    );
    assert_eq!(
        (value("f").as_f64(), value("ok").as_f64()),
        (Some(25.0), None)
    );
    assert_eq!(
        (value("ok").as_bool(), value("no").as_bool()),
        (Some(true), None)
    );
    assert!(value("no").is_null() && !value("ok").is_null());
    assert_eq!(
        [value("list"), value("none"), value("n")].map(|value| value.items().count()),
        [3, 0, 0]
    );
}

#[test]
fn damaged_text_gives_a_part_of_itself_or_nothing() {
    for (at, byte) in (0..DOC.len()).flat_map(|at| b"\"\\{}[],:u\xff".map(|byte| (at, byte))) {
        let mut damaged = DOC.to_vec();
        damaged[at] = byte;
        for json in [&damaged[..], &damaged[..=at]] {
            for value in ["", "café", "list", "list.2.id"]
                .iter()
                .filter_map(|path| get(json, path))
            {
                assert!(json.as_ptr_range().contains(&value.raw().as_ptr()));
                assert!(
                    value.text().len() <= 2 * value.raw().len()
                        && value.items().count() < value.raw().len()
                );
            }
        }
    }
}
