//go:build !linux

package program

import (
	"os"
	"syscall"
)

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// tie has nothing to work with here: when Rouse is killed, a program only sees its input end.
func tie(int) ([]*os.File, error) { return nil, nil }
