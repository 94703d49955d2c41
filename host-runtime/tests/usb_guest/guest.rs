//! A Linux guest under QEMU, with no network, that runs the unmodified `fimdram` binary.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tempfile::TempDir;

/// The kernel modules to load, in dependency order.
const MODULES: [&str; 6] = [
    "common/usb-common",
    "core/usbcore",
    "host/xhci-hcd",
    "host/xhci-pci",
    "serial/usbserial",
    "serial/ftdi_sio",
];
const TIMEOUT: Duration = Duration::from_secs(180);

pub struct Guest {
    qemu: Child,
    console: Receiver<String>,
    directory: TempDir,
}

impl Guest {
    /// Boots the guest with `files` in its root directory. A USB device is attached only while its
    /// socket is connected.
    pub fn boot(files: &[(&str, &[u8])]) -> Guest {
        let tools =
            std::env::var_os("FIMDRAM_BOARD_TOOLS").unwrap_or("/opt/fimdram-board-tools".into());
        let tools = Path::new(&tools).join("guest");
        let release = fs::read_dir(tools.join("lib/modules")).expect("run .ci/install-board-tools");
        let release = release.last().unwrap().unwrap().file_name().into_string().unwrap();
        let directory = tempfile::tempdir().unwrap();
        build_initramfs(&tools, &release, files, directory.path());

        let libraries =
            ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu"].map(|path| tools.join(path));
        let mut qemu = Command::new(tools.join("usr/bin/qemu-system-x86_64"))
            .current_dir(&directory)
            .env("LD_LIBRARY_PATH", std::env::join_paths(&libraries).unwrap())
            .env("QEMU_MODULE_DIR", libraries[0].join("qemu"))
            .args(
                ["qemu", "seabios"]
                    .iter()
                    .flat_map(|name| ["-L".into(), tools.join("usr/share").join(name)]),
            )
            .args("-nodefaults -nic none -display none -no-reboot -serial stdio".split(' '))
            .args("-accel tcg -cpu max -m 512 -initrd initramfs -kernel".split(' '))
            .arg(tools.join(format!("boot/vmlinuz-{release}")))
            .args(["-append", "console=ttyS0 loglevel=1 panic=-1", "-device", "qemu-xhci"])
            .args(["-chardev", "socket,id=uart,path=uart,server=on,wait=off"])
            .args(["-device", "usb-serial,chardev=uart,serial=UART1"])
            .args(["-chardev", "socket,id=fifo,path=fifo,server=on,wait=off"])
            .args(["-device", "usb-redir,chardev=fifo"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(qemu.stdout.take().unwrap()).split(b'\n').map_while(Result::ok);
        let (sender, console) = mpsc::channel();
        let mut lines = lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned());
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        let mut guest = Guest { qemu, console, directory };
        guest.read_response();
        guest
    }

    /// Returns the socket path of QEMU's FTDI device (`uart`) or of its USB redirection device
    /// (`fifo`).
    pub fn get_socket_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Runs the shell `command`, and asserts that it exits with `expected_status` and prints each
    /// of `substrings`.
    #[track_caller]
    pub fn assert_command(&mut self, command: &str, expected_status: u8, substrings: &[&str]) {
        writeln!(self.qemu.stdin.as_ref().unwrap(), "{command}").unwrap();
        let (actual, output) = self.read_response();
        println!("$ {command}\n{output}");
        assert_eq!(actual, expected_status, "wrong exit status of `{command}`:\n{output}");
        for substring in substrings {
            assert!(
                output.contains(substring),
                "the output of `{command}` does not contain `{substring}`:\n{output}"
            );
        }
    }

    /// Waits until `count` FTDI devices are bound to the kernel driver.
    #[track_caller]
    pub fn wait_for_devices(&mut self, count: usize) {
        let condition = format!("[ $(ls /sys/bus/usb-serial/devices | wc -l) = {count} ]");
        self.assert_command(
            &format!("for i in $(seq 100); do {condition} && exit; sleep 0.1; done; exit 1"),
            0,
            &[],
        );
    }

    fn read_response(&mut self) -> (u8, String) {
        let mut output = String::new();
        loop {
            let line = self.console.recv_timeout(TIMEOUT);
            let line = line.unwrap_or_else(|cause| {
                panic!("no console output from the guest within {TIMEOUT:?} ({cause}):\n{output}")
            });
            match line.rsplit_once("@@ ") {
                Some((rest, status)) => return (status.parse().unwrap(), output + rest),
                None => output += &(line + "\n"),
            }
        }
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        self.qemu.kill().ok();
        self.qemu.wait().ok();
    }
}

/// Writes the file `initramfs` into `output_directory`.
fn build_initramfs(tools: &Path, release: &str, files: &[(&str, &[u8])], output_directory: &Path) {
    let add = |name: &str, bytes: &[u8]| {
        let path = output_directory.join("root").join(name.trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    let copy = |name: &str, from: &Path| add(name, &fs::read(from).unwrap());
    add("init", include_bytes!("init"));
    files.iter().for_each(|(name, bytes)| add(name, bytes));
    let busybox = tools.join("bin/busybox");
    copy("bin/busybox", &busybox);
    for (index, module) in MODULES.iter().enumerate() {
        let path = format!("lib/modules/{release}/kernel/drivers/usb/{module}.ko");
        copy(&format!("modules/{index}.ko"), &tools.join(path));
    }
    let programs = [
        ("bin/fimdram", env!("CARGO_BIN_EXE_fimdram")),
        ("real/openFPGALoader", "/usr/bin/openFPGALoader"),
    ];
    for (name, program) in programs {
        copy(name, Path::new(program));
        let ldd_output =
            String::from_utf8(Command::new("ldd").arg(program).output().unwrap().stdout).unwrap();
        for library in ldd_output.split_whitespace().filter(|word| word.starts_with('/')) {
            copy(library, Path::new(library));
        }
    }
    let script = r#"cd root && find . | "$0" cpio -o -H newc >../initramfs 2>/dev/null"#;
    assert!(
        Command::new("sh")
            .current_dir(output_directory)
            .args(["-c", script])
            .arg(busybox)
            .status()
            .unwrap()
            .success()
    );
}
