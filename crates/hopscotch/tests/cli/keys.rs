//! A key reaches the host that it belongs to, and no other.

use hopscotch::{Method, Options, Session, block_on};

use crate::eval::scene;
use crate::harness::{Sandbox, fixture, run};
use crate::mock_hub::{MockHub, REPOSITORY};
use crate::mock_server::{MockServer, refuses, says};
use crate::servers::hopscotch;

const LONE: (&str, &str) = ("HOPSCOTCH_API_KEY", "sk-lone");

fn servers<const N: usize>() -> [MockServer; N] {
    [(); N].map(|()| MockServer::start(|_| says("Yes")))
}

/// The different keys that a server was sent, with "" for none.
fn keys_seen(server: &MockServer) -> Vec<String> {
    let key = |head: &str| Some(head.split_once("Bearer ")?.1.lines().next()?.to_owned());
    let mut keys: Vec<_> =
        server.requests().iter().map(|request| key(&request.head).unwrap_or_default()).collect();
    keys.dedup();
    keys
}

#[test]
fn one_key_and_two_hosts_stop_every_command_before_any_request() {
    let (sandbox, [first, second]) = (scene(), servers());
    let (a, b, index) = (&first.url, &second.url, "--index corpus.index --retriever bm25");
    for line in [
        format!("generate Hi --model {a},{b}"),
        format!("ask Who? {index} --method feedback --model {a} --critic {b}"),
        format!("propose {index} --model {a},{b}"),
        format!("eval quiz.jsonl {index} --model {a} --judge {b}"),
        format!("eval quiz.jsonl {index} --method feedback --model model --critic {a} --judge {b}"),
        format!("mine quiz.jsonl {index} --out o.jsonl --model {a} --judge {b}"),
    ] {
        let ran = hopscotch(&sandbox, &line, &[LONE]);
        assert!(first.requests().is_empty() && second.requests().is_empty(), "{line}");
        assert!(!ran.stderr.contains(LONE.1));
        ran.fails_with(&["HOPSCOTCH_API_KEYS=", &format!("{a}=KEY"), &format!("{b}=KEY")]);
    }
}

#[test]
fn each_host_gets_its_own_key_and_one_that_is_not_listed_gets_none() {
    let [first, second, judge] = servers();
    let search = MockServer::start(|request| {
        let lists = vec!["[]"; request.body["queries"].as_array().unwrap().len()];
        ("200 OK", format!(r#"{{"result": [{}]}}"#, lists.join(",")))
    });
    let (a, b, index) = (&first.url, &second.url, &search.url);
    let keys = format!("{a}/v1=sk-a, {}=sk-j==,\n{index}=sk-i", judge.url);
    let line = format!(
        "eval quiz.jsonl --method rag --index {index} --model {a},{b} --judge {}",
        judge.url
    );
    hopscotch(&scene(), &line, &[LONE, ("HOPSCOTCH_API_KEYS", &keys)]).succeeds();
    let seen = [&first, &second, &judge, &search].map(keys_seen);
    assert_eq!(seen, [["sk-a"], [""], ["sk-j=="], ["sk-i"]]);
}

#[test]
fn a_key_does_not_follow_a_redirect() {
    let [elsewhere] = servers();
    let status =
        format!("307 Temporary Redirect\r\nlocation: {}/v1/chat/completions", elsewhere.url);
    let status: &str = status.leak();
    let moved = MockServer::start(move |_| (status, String::new()));
    let keys = format!("{}=sk-a", moved.url);
    for command in ["generate Hi --model", "search Hi --index"] {
        let line = format!("{command} {}", moved.url);
        hopscotch(&Sandbox::new(), &line, &[("HOPSCOTCH_API_KEYS", &keys)]).fails_with(&["307"]);
    }
    assert!(keys_seen(&moved) == ["sk-a"] && elsewhere.requests().is_empty());
}

#[test]
fn a_bad_list_or_a_missing_entry_is_explained_and_shows_no_key() {
    let server = MockServer::start(|_| refuses("401 Unauthorized", "who?"));
    let url = &server.url;
    for (keys, phrase) in [
        ("sk-secret".to_owned(), "must be like".to_owned()),
        (format!("{url}=sk-secret,{url}/v1=sk-other"), "each host once".into()),
        (format!("{}=sk-secret", url.replace("http", "https")), format!("add {url}=KEY")),
    ] {
        let line = format!("generate Hi --model {url}");
        let ran = hopscotch(&Sandbox::new(), &line, &[("HOPSCOTCH_API_KEYS", &keys)]);
        assert!(!ran.stderr.contains("sk-secret"));
        ran.fails_with(&["HOPSCOTCH_API_KEYS", &phrase]);
    }
    assert_eq!(keys_seen(&server), [""]);
}

/// Linux takes 0.0.0.0 to this machine, though it is no loopback address.
#[cfg(target_os = "linux")]
#[test]
fn a_key_goes_unencrypted_only_to_a_host_that_is_listed_so() {
    let [server] = servers();
    let url = server.url.replace("127.0.0.1", "0.0.0.0");
    let generate = |variable| {
        let variables = [variable, ("NO_PROXY", "0.0.0.0"), ("no_proxy", "0.0.0.0")];
        hopscotch(&Sandbox::new(), &format!("generate Hi --model {url}"), &variables)
    };
    generate(LONE).fails_with(&["unencrypted", &format!("HOPSCOTCH_API_KEYS={url}=KEY")]);
    let keys = format!("{url}=sk-a");
    generate(("HOPSCOTCH_API_KEYS", &keys)).succeeds();
    assert_eq!(keys_seen(&server), ["sk-a"]);
}

#[test]
fn a_programs_key_stays_with_the_host_of_its_first_session() {
    // The environment is shared with other tests, so this one runs again in a process of its own.
    if std::env::var(LONE.0).as_deref() != Ok(LONE.1) {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let ran = run(again.arg("keys::a_programs_key_stays").env(LONE.0, LONE.1));
        return assert!(ran.stdout.contains("ok. 1 passed"), "{ran:?}");
    }
    let [first, second] = servers();
    let open = |server: &MockServer| {
        block_on(Session::open(Options::new().model(&server.url).method(Method::ClosedBook)))
    };
    assert!(open(&first).is_ok() && open(&first).is_ok());
    assert!(open(&second).is_err_and(|error| error.to_string().contains("different hosts")));
    assert!(keys_seen(&first) == [LONE.1] && second.requests().is_empty());
}

#[test]
fn the_token_stored_for_the_hub_does_not_go_to_a_mirror() {
    let (sandbox, mirror) = (Sandbox::new(), MockHub::serving(fixture("qwen2").as_ref()));
    sandbox.write("hf/token", "hf_made-up");
    let mut command = sandbox.command(&["generate", "Hi", "--max-tokens=1", "--device=cpu"]);
    command.args(["--model", REPOSITORY]).env_remove("HF_HUB_OFFLINE");
    run(command.env("HF_ENDPOINT", &mirror.url)).succeeds();
    assert!(mirror.state().seen.iter().all(|seen| !seen.headers.contains_key("authorization")));
}
