// Command stock is the benchmark's yardstick: it fills client-go's dynamic
// informers for the fleet's resources, compares nothing, and exits.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	if err := fill(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

// fill takes each resource as RESOURCE.VERSION.GROUP.
func fill(resources []string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS = -1
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	factory := dynamicinformer.NewDynamicSharedInformerFactory(client, 0)
	var synced []cache.DoneChecker
	for _, name := range resources {
		resource, _ := schema.ParseResourceArg(name)
		if resource == nil {
			return fmt.Errorf("%q is not RESOURCE.VERSION.GROUP", name)
		}
		synced = append(synced, factory.ForResource(*resource).Informer().HasSyncedChecker())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	factory.Start(ctx.Done())
	cache.WaitFor(ctx, "", synced...)
	return ctx.Err()
}
