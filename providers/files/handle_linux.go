package files

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

var errNoProc = errors.New("/proc is not mounted")

// A handle is an O_PATH descriptor. It holds on to a file of any type without
// opening it, so what was examined is what gets used, whatever becomes of its name.
type handle struct {
	file *os.File
	info Info
}

func hold(dir int, name string, flags int) (*handle, error) {
	fd, err := openat(dir, name, unix.O_PATH|flags, 0)
	if err != nil {
		return nil, err
	}
	h := &handle{file: os.NewFile(uintptr(fd), name)}
	if h.info, err = describe(fd); err != nil {
		_ = h.Close()
		return nil, err
	}
	return h, nil
}

func openat(dir int, name string, flags int, mode uint32) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags|unix.O_CLOEXEC, mode)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

func (h *handle) Close() error { return h.file.Close() }
func (h *handle) fd() int      { return int(h.file.Fd()) }

// child holds one entry of a folder; for a symlink, the link itself.
func (h *handle) child(name string) (*handle, error) { return hold(h.fd(), name, unix.O_NOFOLLOW) }

// procPath names the held file for the calls that take no O_PATH descriptor.
func (h *handle) procPath() string { return "/proc/self/fd/" + strconv.Itoa(h.fd()) }

// open opens the held file for reading, unless that could have side effects.
func (h *handle) open(name string) (*os.File, error) {
	if !h.info.Mode.IsRegular() && !h.info.Mode.IsDir() {
		return nil, errNotRegular
	}
	// O_NONBLOCK, or a lease on the file would hold us up.
	const flags = unix.O_RDONLY | unix.O_NONBLOCK
	fd, err := openat(unix.AT_FDCWD, h.procPath(), flags|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) {
		fd, err = openat(unix.AT_FDCWD, h.procPath(), flags, 0)
	}
	if errors.Is(err, unix.ENOENT) {
		return nil, errNoProc // which must not pass for a missing file
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (h *handle) names() ([]string, error) {
	if !h.info.Mode.IsDir() {
		return nil, unix.ENOTDIR
	}
	dir, err := h.open(h.file.Name())
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return sortedNames(dir)
}

func describe(fd int) (Info, error) {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		return Info{}, err
	}
	info := Info{Mode: fileMode(st.Mode), Size: st.Size, UID: int(st.Uid), GID: int(st.Gid),
		Device: st.Dev, Inode: st.Ino, Modified: time.Unix(st.Mtim.Unix())}
	// Old kernels and some seccomp profiles have no statx.
	var x unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &x) == nil &&
		x.Mask&unix.STATX_BTIME != 0 && x.Btime.Sec != 0 {
		info.Born = time.Unix(x.Btime.Sec, int64(x.Btime.Nsec))
	}
	if info.Mode.Type() == fs.ModeSymlink {
		buf := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(fd, "", buf)
		if err != nil {
			return Info{}, err
		}
		info.Link = string(buf[:n])
	}
	return info, nil
}

var (
	fileTypes = map[uint32]fs.FileMode{
		unix.S_IFDIR: fs.ModeDir, unix.S_IFLNK: fs.ModeSymlink, unix.S_IFIFO: fs.ModeNamedPipe,
		unix.S_IFSOCK: fs.ModeSocket, unix.S_IFBLK: fs.ModeDevice, unix.S_IFCHR: fs.ModeDevice | fs.ModeCharDevice,
	}
	specialBits = map[uint32]fs.FileMode{unix.S_ISUID: fs.ModeSetuid, unix.S_ISGID: fs.ModeSetgid, unix.S_ISVTX: fs.ModeSticky}
)

func fileMode(raw uint32) fs.FileMode {
	mode := fs.FileMode(raw).Perm()
	if kind := raw & unix.S_IFMT; kind != unix.S_IFREG {
		known, ok := fileTypes[kind]
		if !ok {
			known = fs.ModeIrregular
		}
		mode |= known
	}
	for bit, flag := range specialBits {
		if raw&bit != 0 {
			mode |= flag
		}
	}
	return mode
}
