//! The real binary in a pseudo-terminal: starting, keys, resizing, and leaving the terminal as it was found.

#![cfg(unix)]
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::ptr::null_mut;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const ENTER_SCREEN: &str = "\x1b[?1049h";
const LEAVE_SCREEN: &str = "\x1b[?1049l";

struct Pty {
    master: File,
    child: Child,
    output: Receiver<Vec<u8>>,
    /// What has come since the last match.
    unread: Vec<u8>,
}

impl Pty {
    fn spawn(args: &[&str], no_color: &str) -> Self {
        let (mut master, mut slave) = (0, 0);
        // SAFETY: both pointers are to live integers, and the descriptors that come back are ours alone.
        let (master, slave) = unsafe {
            assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()), 0);
            (File::from_raw_fd(master), File::from_raw_fd(slave))
        };
        resize(&master, 80, 24);
        let mut command = Command::new(env!("CARGO_BIN_EXE_ecsir"));
        command.args(args).env("TERM", "xterm").env("NO_COLOR", no_color);
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        // SAFETY: the closure makes two system calls that are safe after a fork.
        unsafe {
            command.pre_exec(|| match libc::setsid() >= 0 && libc::ioctl(0, libc::TIOCSCTTY as _, 0) == 0 {
                true => Ok(()),
                false => Err(std::io::Error::last_os_error()),
            })
        };
        let ((sender, output), mut reader) = (channel(), master.try_clone().unwrap());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(len @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..len].to_vec());
            }
        });
        Self { child: command.spawn().unwrap(), master, output, unread: Vec::new() }
    }

    /// Waits for `text`, and returns what came before it.
    #[track_caller]
    fn expect(&mut self, text: &str) -> String {
        loop {
            if let Some(start) = self.unread.windows(text.len()).position(|window| window == text.as_bytes()) {
                return String::from_utf8_lossy(&self.unread.drain(..start + text.len()).collect::<Vec<_>>()[..start])
                    .into();
            }
            match self.output.recv_timeout(Duration::from_secs(120)) {
                Ok(bytes) => self.unread.extend(bytes),
                Err(_) => panic!("{text:?} never came after {:?}", String::from_utf8_lossy(&self.unread)),
            }
        }
    }

    fn send(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Waits for the end, and asserts that the terminal echoes and edits lines again.
    fn finish(&mut self) -> ExitStatus {
        self.expect(LEAVE_SCREEN);
        let status = self.child.wait().unwrap();
        // SAFETY: all zeroes are a valid `termios`, which the call fills in.
        let modes = unsafe {
            let mut modes: libc::termios = std::mem::zeroed();
            assert_eq!(libc::tcgetattr(self.master.as_raw_fd(), &mut modes), 0);
            modes.c_lflag
        };
        assert_eq!(modes & (libc::ECHO | libc::ICANON), libc::ECHO | libc::ICANON);
        status
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

fn resize(master: &File, columns: u16, rows: u16) {
    let size = libc::winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: this request reads one `winsize`.
    assert_eq!(unsafe { libc::ioctl(master.as_raw_fd(), libc::TIOCSWINSZ, &size) }, 0);
}

#[test]
fn the_demo_opens_resizes_copies_and_quits() {
    let mut pty = Pty::spawn(&[], "");
    assert!(pty.expect("@read_number").contains("38;5;"));
    resize(&pty.master, 140, 40);
    pty.expect("Functions");
    pty.send("Gy").expect("\x1b]52;c;fQ==");
    assert!(pty.send("q").finish().success());
}

#[test]
fn no_color_leaves_only_attributes() {
    let mut pty = Pty::spawn(&[], "1");
    let drawn = pty.expect("@read_number");
    assert!(drawn.contains("\x1b[7m") && !drawn.contains("38;5;"), "{drawn:?}");
    assert!(pty.send("\x03").finish().success());
}

#[test]
fn suspending_and_signals_give_the_terminal_back() {
    let mut pty = Pty::spawn(&[], "");
    pty.expect("@read_number");
    // With no shell to continue it, the system ignores the stop, and the explorer comes straight back.
    pty.send("\x1a").expect(LEAVE_SCREEN);
    pty.expect(ENTER_SCREEN);
    pty.expect("@read_number");
    // SAFETY: `kill` takes no pointers, and the child has not been waited for.
    unsafe { libc::kill(pty.child.id() as _, libc::SIGTERM) };
    assert_eq!(pty.finish().signal(), Some(libc::SIGTERM));
}

#[test]
fn an_error_in_the_input_is_left_on_the_ordinary_screen() {
    let mut pty = Pty::spawn(&["Cargo.toml"], "");
    assert_eq!(pty.finish().code(), Some(1));
    pty.expect("Cargo.toml:1:1");
}

#[test]
fn without_a_terminal_there_is_a_summary() {
    let output = Command::new(env!("CARGO_BIN_EXE_ecsir")).output().unwrap();
    let summary = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && summary.contains("mem2reg") && !summary.contains('\x1b'), "{summary}");
}

/// Writing to a named pipe lasts until it is read, so the command is long on a machine of any speed.
#[test]
fn a_long_command_shows_progress_on_a_terminal_and_none_in_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let [input, quiet, watched] =
        ["in.ll", "quiet.ll", "watched.ll"].map(|name| folder.path().join(name).display().to_string());
    std::fs::write(&input, "@answer = global i32 42\n").unwrap();
    assert!(Command::new("mkfifo").args([&quiet, &watched]).status().unwrap().success());
    let mut piped = Command::new(env!("CARGO_BIN_EXE_ecsir"));
    let piped = piped.args(["opt", &input, "-o", &quiet]).stderr(std::process::Stdio::piped()).spawn().unwrap();

    let mut pty = Pty::spawn(&["opt", &input, "-o", &watched, "-time-passes"], "");
    pty.expect("writing");
    for output in [&quiet, &watched] {
        assert!(std::fs::read_to_string(output).unwrap().contains("@answer"));
    }
    let before_report = pty.expect("   seconds");
    assert!(before_report.ends_with("\x1b[2K"), "the line is not erased: {before_report:?}");
    let piped = piped.wait_with_output().unwrap();
    assert!(pty.child.wait().unwrap().success() && piped.status.success() && piped.stderr.is_empty());
}

#[test]
fn a_snapshot_that_is_cut_short_ends_the_explorer_with_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("open.ecsir");
    let source: String =
        (0..10_000).map(|number| format!("define void @function{number}() {{ ret void }}\n")).collect();
    ecsir::save(&path, &[ecsir::Stage::input(ecsir::engine::text::read(source.as_bytes()).unwrap())]).unwrap();
    let mut pty = Pty::spawn(&[path.to_str().unwrap()], "");
    pty.expect("@function0");
    File::create(&path).unwrap();
    assert_eq!(pty.send("j").finish().code(), Some(1));
    pty.expect("open.ecsir changed while it was in use");
}
