// Box runs a command in the test harness's namespaces, for trying firebreak
// by hand without touching the machine:
//
//	go run ./internal/testbox/box [-cgroups | -daemons] bash
package main

import (
	"flag"
	"log"
	"os"

	"firebreak/internal/testbox"
)

func main() {
	cgroups := flag.Bool("cgroups", false, "give the box a cgroup v2 subtree of its own")
	daemons := flag.Bool("daemons", false, "make the box fit for dockerd, containerd and the kubelet")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: box [-cgroups | -daemons] COMMAND [ARGUMENT...]")
	}
	var needs []testbox.Need
	if *cgroups {
		needs = append(needs, testbox.Cgroups)
	}
	if *daemons {
		needs = append(needs, testbox.Daemons)
	}
	code, err := testbox.Run(flag.Args(), os.Stdin, os.Stdout, needs...)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}
