package main

import (
	"net"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/deltasql/deltasql/wire/console"
	"github.com/deltasql/deltasql/wire/pgwire"
)

const (
	defaultHTTPAddress = "127.0.0.1:15480"
	httpOff            = "off"
)

// web holds the flags of the console, the metrics and the health routes.
type web struct {
	// httpAddress is empty unless it was given, since only the default gives way to a free port.
	httpAddress string
	httpHosts   []string
}

func (w *web) register(flags *pflag.FlagSet) {
	flags.StringVar(&w.httpAddress, "http", "",
		"`address` of the web console, metrics and health routes, or off; if unset, "+defaultHTTPAddress+", or a free port if that is taken")
	flags.StringSliceVar(&w.httpHosts, "http-host", nil, "`name`, besides localhost and those in the certificate, under which browsers reach the console; may be repeated")
}

func (w *web) rules() []rule {
	_, _, malformed := net.SplitHostPort(w.httpAddress)
	return []rule{
		{"http", malformed != nil && w.httpAddress != "" && !w.off(), "write a host and a port, such as " + defaultHTTPAddress + ", or off"},
		{"http-host", slices.ContainsFunc(w.httpHosts, notHostName), "write a whole name alone, such as lake.example.com, without a scheme or a port"},
	}
}

func notHostName(name string) bool {
	return net.ParseIP(name) == nil && (name == "" || strings.ContainsAny(name, ":/* "))
}

func (w *web) off() bool { return strings.EqualFold(w.httpAddress, httpOff) }

// entrance returns nil if the console is off.
func (w *web) entrance() *entrance {
	switch {
	case w.off():
		return nil
	case w.httpAddress == "":
		return &entrance{flag: "http", address: defaultHTTPAddress, fallback: "127.0.0.1:0"}
	}
	return &entrance{flag: "http", address: w.httpAddress}
}

// consoleConfig makes it HTTPS beyond loopback, if there is a certificate.
func (o *options) consoleConfig(at *entrance, wire pgwire.Config) console.Config {
	host, _, _ := net.SplitHostPort(at.address)
	cfg := console.Config{Logger: o.logger, Version: version, Hosts: slices.Clone(o.httpHosts), MaxConnections: wire.MaxConnections}
	if !pgwire.IsLoopback(at.address) {
		cfg.TLS = wire.TLS
		if host != "" {
			cfg.Hosts = append(cfg.Hosts, host)
		}
	}
	return cfg
}

func consoleURL(at *entrance, cfg console.Config) string {
	scheme := "http"
	if cfg.TLS != nil {
		scheme = "https"
	}
	return scheme + "://" + net.JoinHostPort(reachableAt(at.listener.Addr()))
}
