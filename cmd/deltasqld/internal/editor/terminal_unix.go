//go:build unix

package editor

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

func enableEscapes(*os.File) bool { return true }

// suspend does what Ctrl-Z does outside raw mode, and returns once the shell resumes the job.
func suspend() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	_ = syscall.Kill(0, syscall.SIGTSTP)
	select {
	case <-resumed:
	case <-time.After(time.Second): // with no shell above, the signal is dropped
	}
}
