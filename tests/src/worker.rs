//! The page's worker without the page: commands posted straight to it.

use serde_json::{Value, json};

use crate::Browser;

const START: &str = r#"
    const worker = new Worker("start-worker.js");
    let finish, id = 0;
    const lastReply = () => new Promise((resolve) => (finish = resolve));
    window.events = [];
    worker.onmessage = ({ data }) => {
        if (data.progress?.event) events.push(data.progress.event);
        if (!["loading", "progress"].includes(data.type)) finish(data);
    };
    window.post = (command) => (worker.postMessage({ id: ++id, ...command }), lastReply());
    return lastReply();
"#;

/// A worker with a device open.
pub struct Worker<'a> {
    browser: &'a Browser,
    /// Its reply to `start`.
    pub backend: Value,
}

impl<'a> Worker<'a> {
    /// Starts the worker of the page at `url`, on `"cpu"`, or on WebGPU's `"hardware"` or `"software"` kernels.
    pub fn start(browser: &'a Browser, url: &str, kernels: &str) -> Self {
        browser.visit(&format!("{url}site.json"));
        let greeting = browser.run(START, json!([]));
        assert_eq!(greeting["type"], "ready", "{greeting}");
        let mut worker = Self { browser, backend: Value::Null };
        let (command, expected) = match kernels {
            "cpu" => (json!({ "type": "start", "device": "cpu" }), "CPU".into()),
            shape => (
                json!({ "type": "start", "device": "gpu", "kernels": shape }),
                format!("{shape} kernels"),
            ),
        };
        worker.backend = worker.call(command);
        assert!(
            worker.backend["description"].as_str().unwrap().contains(&expected),
            "{}",
            worker.backend
        );
        worker
    }

    /// The events of the episodes played since this was last called.
    pub fn take_events(&self) -> Value {
        self.browser.run("return events.splice(0)", json!([]))
    }

    /// Posts a command, and gives its last reply.
    pub fn post(&self, command: Value) -> Value {
        self.browser.run("return post(arguments[0])", json!([command]))
    }

    /// As [`post`](Self::post), for a command that must succeed.
    pub fn call(&self, command: Value) -> Value {
        let reply = self.post(command.clone());
        assert!(
            reply.get("message").is_none(),
            "{} on {}: {reply}",
            command["type"],
            self.backend["description"]
        );
        reply
    }
}
