package program

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// tie has the kernel kill a process group when Rouse dies. Pdeathsig reaches only the leader, which
// is often a launcher such as npx. So Rouse holds both ends of a pipe, each set to send the group
// SIGKILL in place of SIGIO when the other one closes.
func tie(group int) ([]*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	ends := []*os.File{r, w}
	for _, end := range ends {
		for _, setting := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			if _, err := unix.FcntlInt(end.Fd(), setting[0], setting[1]); err != nil {
				return ends, fmt.Errorf("tying it to Rouse: %w", err)
			}
		}
	}
	return ends, nil
}
