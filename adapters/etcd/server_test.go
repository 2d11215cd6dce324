package etcd_test

import (
	"context"
	"flag"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/goleak"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for leases, so more may run than there are cores.
	_ = flag.Set("test.parallel", "6")
	// A closed etcd member can leave an HTTP connection to a peer behind. The Locker speaks only gRPC.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("net/http.(*conn).serve"),
		goleak.IgnoreAnyFunction("net/http.(*connReader).backgroundRead"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"),
	)
}

// memberConfig is for a one-member etcd on free loopback ports.
func memberConfig(dir string) *embed.Config {
	anyPort := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config := embed.NewConfig()
	config.Dir = dir
	config.ListenClientUrls, config.AdvertiseClientUrls = anyPort, anyPort
	config.ListenPeerUrls, config.AdvertisePeerUrls = anyPort, anyPort
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.TickMs, config.ElectionMs = 10, 100
	config.UnsafeNoFsync = true
	config.EnableGRPCGateway = false
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	return config
}

func startEtcd(dir string) (*embed.Etcd, error) {
	member, err := embed.StartEtcd(memberConfig(dir))
	if err == nil {
		<-member.Server.ReadyNotify()
	}
	return member, err
}

// A server is a real etcd. Clients reach it through links, so it may restart on another port.
type server struct {
	t      testing.TB
	dir    string
	member atomic.Pointer[embed.Etcd]
	links  []*link
}

func newServer(t testing.TB) *server {
	s := &server{t: t, dir: t.TempDir()}
	s.start()
	t.Cleanup(s.stop)
	return s
}

func (s *server) start() {
	member, err := startEtcd(s.dir)
	require.NoError(s.t, err)
	s.member.Store(member)
}

func (s *server) stop() {
	if member := s.member.Swap(nil); member != nil {
		member.Server.HardStop()
		for _, k := range s.links {
			k.mend() // drops its connections, which Close would wait for
		}
		member.Close()
	}
}

func (s *server) address() string {
	if member := s.member.Load(); member != nil {
		return member.Clients[0].Addr().String()
	}
	return ""
}

// A link is one client's network, which a test can cut or slow down.
type link struct {
	client *clientv3.Client
	delay  atomic.Int64 // of each direction
	silent atomic.Bool  // bytes vanish, and no error says so

	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func (s *server) link() *link {
	k := new(link)
	s.links = append(s.links, k)
	k.client = connect(s.t, s.address(), grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		address := s.address()
		if k.isCut || address == "" {
			return nil, net.ErrClosed
		}
		far, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		near, relay := net.Pipe()
		k.conns = append(k.conns, far, relay)
		go k.carry(far, relay)
		go k.carry(relay, far)
		return near, nil
	}))
	return k
}

func (k *link) carry(to, from net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	packets := make(chan packet, 4096)
	defer close(packets)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data) // the other direction sees the failure
		}
	}()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !k.silent.Load() {
			packets <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(time.Duration(k.delay.Load()))}
		}
	}
}

func (k *link) cut() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.isCut = true
	for _, conn := range k.conns {
		conn.Close()
	}
}

func (k *link) mend() {
	k.cut()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.isCut = false
	k.silent.Store(false)
}

func connect(t testing.TB, address string, options ...grpc.DialOption) *clientv3.Client {
	quickly := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1, MaxDelay: 20 * time.Millisecond},
		MinConnectTimeout: patience,
	})
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{address}, Logger: zap.NewNop(), DialOptions: append(options, quickly),
	})
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}
