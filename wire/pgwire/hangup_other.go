//go:build !linux

package pgwire

import "net"

// hungUp cannot see past unread bytes here.
func hungUp(net.Conn) bool { return false }
