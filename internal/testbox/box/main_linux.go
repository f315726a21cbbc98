// Box runs a command in the test harness's namespaces, for trying firebreak
// by hand without touching the machine:
//
//	go run ./internal/testbox/box [-cgroups] bash
package main

import (
	"flag"
	"log"
	"os"

	"firebreak/internal/testbox"
)

func main() {
	cgroups := flag.Bool("cgroups", false, "give the box a cgroup v2 subtree of its own")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("usage: box [-cgroups] COMMAND [ARGUMENT...]")
	}
	var needs []testbox.Need
	if *cgroups {
		needs = append(needs, testbox.Cgroups)
	}
	code, err := testbox.Run(flag.Args(), os.Stdin, os.Stdout, needs...)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}
