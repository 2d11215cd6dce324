// Agent is a small coding agent on the built-in tools. It streams, asks before
// it changes anything, follows instruction files, shows what commands print as
// they run, and can start a delegate or a server in the background.
//
//	go run .                        # a scripted model, in a temporary folder
//	go run . -model NAME -root DIR  # Anthropic's API, with $ANTHROPIC_API_KEY
//
// Further arguments are the first prompt. Ctrl-C interrupts the agent's work
// and keeps the conversation; at the "> " prompt it ends the program.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
)

type config struct {
	model, root, prompt string
	pace                time.Duration
}

func main() {
	var c config
	flag.StringVar(&c.model, "model", "", "talk to this `model` of Anthropic's API, and not to the script")
	flag.StringVar(&c.root, "root", "", "with -model, the `folder` to work in (default: the current one)")
	flag.DurationVar(&c.pace, "pace", 40*time.Millisecond, "the scripted model's pause between events")
	served := flag.String("serve", "", "be the script's web server for this `folder`, on the loopback interface")
	flag.Parse()
	if *served != "" {
		log.Fatal(serve(*served))
	}
	c.prompt = strings.Join(flag.Args(), " ")

	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, c, os.Stdin, os.Stdout, interrupts)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "agent:", printable(err.Error()))
		os.Exit(1)
	}
}

func run(ctx context.Context, c config, in io.Reader, out io.Writer, interrupts <-chan os.Signal) error {
	var messages anthropic.MessageService
	switch {
	case c.model != "":
		messages = anthropic.NewClient().Messages
	case c.root != "":
		return errors.New("-root needs -model, since the script works in a folder of its own")
	default:
		demo, err := startDemo(c.pace)
		if err != nil {
			return err
		}
		defer demo.close()
		messages, c.model, c.root, c.prompt = demo.messages(), "scripted", demo.root, cmp.Or(c.prompt, demoPrompt)
	}
	console := newConsole(in, out)
	defer console.close()
	agent, err := newAgent(&messages, c.model, c.root, console)
	if err != nil {
		return err
	}
	defer agent.close()

	if c.prompt != "" {
		console.line("> " + c.prompt)
	}
	for prompt := c.prompt; ctx.Err() == nil; {
		if prompt != "" {
			switch err := interruptible(ctx, interrupts, func(ctx context.Context) error { return agent.answer(ctx, prompt) }); {
			case errors.Is(err, context.Canceled):
				agent.team.Stop() // delegates outlive the batch that started them
				console.line("[interrupted]")
			case err != nil:
				console.line("[error] " + err.Error())
			}
		}
		err := interruptible(ctx, interrupts, func(ctx context.Context) (err error) {
			prompt, err = console.ask(ctx, "> ")
			return err
		})
		if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// interruptible runs work with a context that the next interrupt cancels.
func interruptible(ctx context.Context, interrupts <-chan os.Signal, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error)
	go func() { done <- work(ctx) }()
	for {
		select {
		case <-interrupts:
			cancel()
		case err := <-done:
			return cmp.Or(ctx.Err(), err)
		}
	}
}
