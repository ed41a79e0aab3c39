package pgwire

import (
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// hungUp reports whether the client has closed its end, even if some of its bytes are still unread.
func hungUp(socket net.Conn) bool {
	system, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	events := []unix.PollFd{{Events: unix.POLLRDHUP}}
	if raw, err := system.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			events[0].Fd = int32(fd)
			_, _ = unix.Poll(events, 0) // a failure reports no event
		})
	}
	return events[0].Revents != 0
}
