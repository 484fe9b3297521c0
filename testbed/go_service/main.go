// A stock service on nacos-sdk-go. As Kratos does, a provider registers one process as NAME.http and NAME.grpc.
// Both ports speak HTTP here: the registry cannot tell.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/nacos-group/nacos-sdk-go/v2/clients"
	"github.com/nacos-group/nacos-sdk-go/v2/clients/naming_client"
	"github.com/nacos-group/nacos-sdk-go/v2/common/constant"
	"github.com/nacos-group/nacos-sdk-go/v2/vo"
)

var (
	nacosPort = flag.Uint64("nacos-port", 8848, "of Nacos on 127.0.0.1")
	names     = flag.String("names", "", "the services to register or to call, separated by commas")
	version   = flag.String("version", "", "the label to register with")
	callPort  = flag.Int("call-port", 0, "makes it a consumer, which calls each service for a request to this port")
)

func main() {
	flag.Parse()
	client := must(clients.NewNamingClient(vo.NacosClientParam{
		ServerConfigs: []constant.ServerConfig{*constant.NewServerConfig("127.0.0.1", *nacosPort)},
		ClientConfig: constant.NewClientConfig(
			constant.WithNotLoadCacheAtStart(true),
			constant.WithCacheDir("cache"),
			constant.WithLogDir("log"),
			constant.WithUsername(os.Getenv("NACOS_USERNAME")),
			constant.WithPassword(os.Getenv("NACOS_PASSWORD")),
		),
	}))
	services := strings.Split(*names, ",")
	if *callPort != 0 {
		listener := must(net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *callPort)))
		fmt.Println("listening")
		log.Fatal(http.Serve(listener, caller(client, services)))
	}
	for _, service := range services {
		provide(client, service)
	}
	select {}
}

func provide(client naming_client.INamingClient, service string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, *version) }))
	port := listener.Addr().(*net.TCPAddr).Port
	must(client.RegisterInstance(vo.RegisterInstanceParam{
		ServiceName: service,
		Ip:          "127.0.0.1",
		Port:        uint64(port),
		Weight:      100,
		Enable:      true,
		Healthy:     true,
		Ephemeral:   true,
		Metadata:    map[string]string{"version": *version},
	}))
	fmt.Printf("registered %s at 127.0.0.1:%d\n", service, port)
}

// It answers with the version that served each service, and never retries.
func caller(client naming_client.INamingClient, services []string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		var answers []string
		for _, service := range services {
			answer, err := call(client, service)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
				return
			}
			answers = append(answers, answer)
		}
		io.WriteString(w, strings.Join(answers, " "))
	}
}

func call(client naming_client.INamingClient, service string) (string, error) {
	instance, err := client.SelectOneHealthyInstance(vo.SelectOneHealthInstanceParam{ServiceName: service})
	if err != nil {
		return "", err
	}
	response, err := http.Get(fmt.Sprintf("http://%s:%d/", instance.Ip, instance.Port))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
