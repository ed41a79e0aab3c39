package main

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

// entrance is an address that the server listens on.
type entrance struct {
	flag, address string
	// fallback, unless empty, is tried if the address can't be had.
	fallback string
	listener net.Listener
}

// open does nothing if it is open already.
func (e *entrance) open(listen func(address string) (net.Listener, error)) (err error) {
	if e.listener != nil {
		return nil
	}
	if e.listener, err = listen(e.address); err != nil && e.fallback != "" {
		e.listener, err = listen(e.fallback)
	}
	const windowsAddressInUse = syscall.Errno(10048)
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddressInUse) {
		return fmt.Errorf("%w\nStop the program that has the port, or pick another with --%s.", err, e.flag)
	}
	return err
}

func (e *entrance) close() {
	if e.listener != nil {
		_ = e.listener.Close()
	}
}

// reachableAt says where a client on this machine finds a listener.
func reachableAt(address net.Addr) (host, port string) {
	host, port, _ = net.SplitHostPort(address.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return host, port
}
