//! Headless Chromium or Firefox, driven through the WebDriver protocol.

use std::{
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Condvar, Mutex},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::Process;

/// A name for the loopback address that the browser does not count as a secure origin.
pub const INSECURE_HOST: &str = "insecure.test";

/// Each browser keeps about one core busy, and is heavy in memory.
const MOST_AT_ONCE: usize = 2;
static RUNNING: (Mutex<usize>, Condvar) = (Mutex::new(0), Condvar::new());

/// A place among the browsers that run.
struct Turn;

impl Turn {
    fn wait() -> Self {
        let (count, freed) = &RUNNING;
        *freed.wait_while(count.lock().unwrap(), |count| *count == MOST_AT_ONCE).unwrap() += 1;
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *RUNNING.0.lock().unwrap() -= 1;
        RUNNING.1.notify_one();
    }
}

/// One browser with an empty profile, which can reach nothing but this machine.
pub struct Browser {
    session: String,
    agent: ureq::Agent,
    /// How long to wait before calling something stuck. No test measures time with it.
    patience: Duration,
    _driver: Process,
    _profile: tempfile::TempDir,
    _turn: Turn,
}

impl Browser {
    /// Starts a browser that gives up on a wait after ten minutes, or `HOPSCOTCH_PATIENCE` seconds.
    pub fn start() -> Self {
        let seconds = std::env::var("HOPSCOTCH_PATIENCE").ok().and_then(|it| it.parse().ok());
        Self::with_patience(Duration::from_secs(seconds.unwrap_or(600)))
    }

    /// Starts a browser for work that is slower than that.
    pub fn with_patience(patience: Duration) -> Self {
        Self::open("chromedriver", patience, |profile| {
            let mut flags = vec![
                format!("--user-data-dir={}", profile.display()),
                format!(
                    "--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
                ),
            ];
            flags.extend(FLAGS.split_whitespace().map(String::from));
            if is_root() {
                flags.push("--no-sandbox".into());
            }
            json!({
                "goog:loggingPrefs": { "browser": "ALL" },
                "goog:chromeOptions": { "binary": find_chromium(), "args": flags },
            })
        })
    }

    /// Starts Firefox, in which [`Browser::devtools`] does not work.
    pub fn firefox() -> Self {
        Self::open("geckodriver", Duration::from_secs(600), |profile| {
            let args = json!(["-headless", "-profile", profile]);
            json!({ "moz:firefoxOptions": { "args": args, "prefs": { "network.dns.disabled": true } } })
        })
    }

    fn open(driver: &str, patience: Duration, options: impl FnOnce(&Path) -> Value) -> Self {
        let turn = Turn::wait();
        let (driver, port) = start_driver(driver);
        let profile = tempfile::tempdir().unwrap();
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
        let (agent, mut options) = (config.new_agent(), options(profile.path()));
        options["timeouts"] = json!({ "script": patience.as_millis() as u64 });
        let sessions = format!("http://127.0.0.1:{port}/session");
        let capabilities = json!({ "capabilities": { "alwaysMatch": options } });
        let created = post(&agent, &sessions, &capabilities).unwrap();
        let session = format!("{sessions}/{}", created["sessionId"].as_str().unwrap());
        Self { session, agent, patience, _driver: driver, _profile: profile, _turn: turn }
    }

    fn command(&self, path: &str, body: Value) -> Value {
        post(&self.agent, &format!("{}/{path}", self.session), &body)
            .unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Loads an address afresh, even if only its fragment is new.
    pub fn visit(&self, url: &str) {
        self.command("url", json!({ "url": "about:blank" }));
        self.command("url", json!({ "url": url }));
    }

    /// The address as it now stands.
    pub fn address(&self) -> String {
        self.run("return location.href", json!([])).as_str().unwrap().into()
    }

    /// Presses and releases a key, wherever the focus is.
    pub fn press(&self, key: &str) {
        let strokes = ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key }));
        self.command(
            "actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes }] }),
        );
    }

    /// Runs a function body in the page, and awaits what it returns.
    pub fn run(&self, script: &str, arguments: Value) -> Value {
        self.command("execute/sync", json!({ "script": script, "args": arguments }))
    }

    /// Sends a DevTools command.
    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.command("goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    /// The text of every element that matches now.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)";
        serde_json::from_value(self.run(script, json!([selector]))).unwrap()
    }

    /// Waits for a match and gives its text. An error on the page, unless it is the match, fails the test.
    pub fn wait_for(&self, selector: &str) -> String {
        let mut found = None;
        self.wait_until(selector, || {
            found = self.texts(selector).into_iter().next();
            found.is_some()
        });
        found.unwrap()
    }

    /// Waits until the text of what matches holds `words`.
    pub fn wait_for_words(&self, selector: &str, words: &str) {
        self.wait_until(words, || self.texts(selector).concat().contains(words));
    }

    /// Makes the screen this many pixels wide and high.
    pub fn resize(&self, width: u32, height: u32) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
    }

    /// Waits until `what` has come about. An error on the page meanwhile fails the test.
    pub fn wait_until(&self, what: &str, mut is_so: impl FnMut() -> bool) {
        let start = Instant::now();
        loop {
            let errors = self.texts("#error");
            if is_so() {
                return;
            }
            let stuck = start.elapsed() > self.patience;
            assert!(errors.is_empty() && !stuck, "no {what} in {:?}", self.texts("main"));
            thread::sleep(Duration::from_millis(150));
        }
    }

    fn act_on(&self, selector: &str, action: &str, body: Value) {
        self.wait_for(selector);
        let found = self.command("element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().and_then(|found| found.values().next()?.as_str()).unwrap();
        self.command(&format!("element/{id}/{action}"), body);
    }

    /// Waits for an element, then clicks it with the mouse.
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({}));
    }

    /// Waits for the button with these words, then clicks it.
    pub fn click_button(&self, words: &str) {
        let mark = "document.querySelector('[data-wanted]')?.removeAttribute('data-wanted');
            const button = [...document.querySelectorAll('button')].find(it => it.textContent == arguments[0]);
            return button?.toggleAttribute('data-wanted', true)";
        self.wait_until(words, || self.run(mark, json!([words])) == true);
        self.click("[data-wanted]");
    }

    /// Gives files to a file input.
    pub fn choose_files(&self, selector: &str, files: &[PathBuf]) {
        let paths = files.iter().map(|file| file.canonicalize().unwrap().display().to_string());
        self.act_on(selector, "value", json!({ "text": paths.collect::<Vec<_>>().join("\n") }));
    }

    /// Drags files or folders from the device, and drops them on the page's margin.
    pub fn drop_files(&self, files: &[PathBuf]) {
        let data = json!({ "items": [], "files": files, "dragOperationsMask": 1 });
        for kind in ["dragEnter", "dragOver", "drop"] {
            let event = json!({ "type": kind, "x": 4, "y": 4, "data": data });
            self.devtools("Input.dispatchDragEvent", event);
        }
    }

    /// Replaces a field's text by typing.
    pub fn type_into(&self, selector: &str, text: &str) {
        self.act_on(selector, "clear", json!({}));
        self.act_on(selector, "value", json!({ "text": text }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        if thread::panicking() {
            let log = format!("{}/se/log", self.session);
            let console =
                post(&self.agent, &log, &json!({ "type": "browser" })).unwrap_or_default();
            for entry in console.as_array().into_iter().flatten() {
                eprintln!("console: {}", entry["message"].as_str().unwrap_or_default());
            }
        }
        _ = self.agent.delete(&self.session).call();
    }
}

/// SwiftShader is the adapter on every machine, and is too slow for the GPU watchdog's liking.
/// With reduced motion a recording shows whole, so nothing moves from under a click.
const FLAGS: &str = "--headless --enable-unsafe-webgpu --use-webgpu-adapter=swiftshader
    --disable-gpu-watchdog --disable-dev-shm-usage --no-proxy-server --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --window-size=1000,1400 --force-prefers-reduced-motion";

fn post(agent: &ureq::Agent, url: &str, body: &Value) -> Result<Value, String> {
    let request = agent.post(url).content_type("application/json");
    let mut response = request.send(body.to_string()).map_err(|error| error.to_string())?;
    let mut reply: Value = serde_json::from_reader(response.body_mut().as_reader())
        .map_err(|error| error.to_string())?;
    let value = reply["value"].take();
    if response.status().is_success() { Ok(value) } else { Err(value["message"].to_string()) }
}

/// Chromedriver picks a port that is free in one IP version, and quits if it is taken in the other.
fn start_driver(name: &str) -> (Process, u16) {
    let started = (0..5).find_map(|_| try_driver(name));
    started.unwrap_or_else(|| panic!("{name} quit five times without saying which port it took"))
}

fn try_driver(name: &str) -> Option<(Process, u16)> {
    let mut driver = Command::new(name);
    // These point the native tests at lavapipe, and Chromium brings its own adapter.
    driver.env_remove("VK_ICD_FILENAMES").env_remove("LD_LIBRARY_PATH");
    let driver = driver.arg("--port=0").stdout(Stdio::piped()).spawn();
    let mut driver =
        Process(driver.unwrap_or_else(|error| panic!("{name} must be on PATH: {error}")));
    let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
    let port = lines.find_map(|line| {
        let (_, port) = line
            .split_once("successfully on port ")
            .or(line.split_once("Listening on 127.0.0.1:"))?;
        port.trim_end_matches('.').parse().ok()
    });
    thread::spawn(move || lines.count());
    Some((driver, port?))
}

fn find_chromium() -> PathBuf {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let on_path = names.iter().flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    let named = std::env::var_os("CHROMIUM").map(PathBuf::from);
    let found = named.into_iter().chain(on_path).find(|path| path.is_file());
    found.expect("chromium must be on PATH, or named by CHROMIUM")
}

/// Chromium's sandbox cannot start as root, and must stay on for everyone else.
fn is_root() -> bool {
    Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0")
}
