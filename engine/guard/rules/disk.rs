//! Writes straight to a block device.

use super::finding::Finding;
use super::pattern::fits;
use crate::guard::class::Class;
use crate::guard::shell::Call;

const DEVICES: &str = "/dev/sd*|/dev/hd*|/dev/vd*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/disk*|/dev/rdisk*|/dev/md*|/dev/dm-*|/dev/mapper/*|/dev/vg*|/dev/$*";

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") && fits(DEVICES, path)
}

fn finding(device: &str) -> Finding {
    Finding::new(Class::DiskWipe, format!("it would overwrite {device}, losing everything on it"))
}

pub fn judge(call: &Call) -> Option<Finding> {
    let device = match &*call.program {
        "dd" | "dcfldd" => call.texts().filter_map(|text| text.strip_prefix("of=")).find(|path| is_device(path)),
        "cp" | "ddrescue" => call.operands().nth(1).map(|word| word.text.as_str()).filter(|path| is_device(path)),
        "sfdisk" | "fdisk" | "gdisk" if !call.input.text.is_empty() && !call.has("-l|--list|-d|--dump") => {
            call.texts().find(|path| is_device(path))
        }
        "mke2fs" | "mkfs.ext4" if call.has("-n") => None,
        program
            if fits(
                "mkfs|mkfs.*|mke2fs|mkswap|mkntfs|mkdosfs|newfs*|shred|blkdiscard|pvcreate|tee|wipe|scrub|nwipe",
                program,
            ) =>
        {
            call.texts().find(|path| is_device(path) || program.starts_with("mkfs") && fits("$*dev*|$*disk*", path))
        }
        _ => None,
    };
    device.map(finding)
}

pub fn judge_outputs(call: &Call) -> Option<Finding> {
    call.outputs.iter().find(|file| is_device(&file.text)).map(|file| finding(&file.text))
}
