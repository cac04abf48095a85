// SPDX-License-Identifier: GPL-2.0-only OR MIT

// Reads a pprof profile or an OTLP request with the modules that the servers themselves use, and
// prints it as tests/push/decode.py does.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/google/pprof/profile"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/pprofile"
)

type sample struct {
	Labels map[string]string `json:"labels"`
	Stack  [][]string        `json:"stack"`
	Values []int64           `json:"values"`
}

type decoded struct {
	Resource map[string]string `json:"resource"`
	Types    []string          `json:"types"`
	TimeMs   int64             `json:"time_ms"`
	Samples  []sample          `json:"samples"`
}

func pprofSample(source *profile.Sample) sample {
	result := sample{Labels: map[string]string{}, Values: source.Value}
	for key, values := range source.Label {
		result.Labels[key] = values[0]
	}
	for _, location := range source.Location {
		var names []string
		for _, line := range location.Line {
			names = append(names, line.Function.Name)
		}
		result.Stack = append(result.Stack, names)
	}
	return result
}

func readPprof(data []byte) ([]decoded, error) {
	source, err := profile.ParseData(data)
	if err != nil {
		return nil, err
	}
	result := decoded{Resource: map[string]string{}, TimeMs: source.TimeNanos / 1e6}
	for _, kind := range source.SampleType {
		result.Types = append(result.Types, kind.Type+"/"+kind.Unit)
	}
	for _, item := range source.Sample {
		result.Samples = append(result.Samples, pprofSample(item))
	}
	return []decoded{result}, nil
}

type dictionary struct{ pprofile.ProfilesDictionary }

func (d dictionary) text(index int32) string {
	return d.StringTable().At(int(index))
}

func (d dictionary) sample(source pprofile.Sample) sample {
	result := sample{Labels: map[string]string{}, Values: source.Values().AsRaw()}
	for _, index := range source.AttributeIndices().All() {
		attribute := d.AttributeTable().At(int(index))
		result.Labels[d.text(attribute.KeyStrindex())] = attribute.Value().Str()
	}
	if source.LinkIndex() != 0 {
		link := d.LinkTable().At(int(source.LinkIndex()))
		result.Labels["link"] = fmt.Sprintf("%s/%s", link.TraceID(), link.SpanID())
	}
	for _, index := range d.StackTable().At(int(source.StackIndex())).LocationIndices().All() {
		var names []string
		for _, line := range d.LocationTable().At(int(index)).Lines().All() {
			function := d.FunctionTable().At(int(line.FunctionIndex()))
			names = append(names, d.text(function.NameStrindex()))
		}
		result.Stack = append(result.Stack, names)
	}
	return result
}

func (d dictionary) profile(resource pcommon.Resource, source pprofile.Profile) decoded {
	kind := source.SampleType()
	result := decoded{
		Resource: map[string]string{},
		Types:    []string{d.text(kind.TypeStrindex()) + "/" + d.text(kind.UnitStrindex())},
		TimeMs:   source.Time().AsTime().UnixMilli(),
	}
	for key, value := range resource.Attributes().All() {
		result.Resource[key] = value.Str()
	}
	for _, item := range source.Samples().All() {
		result.Samples = append(result.Samples, d.sample(item))
	}
	return result
}

func readOTLP(data []byte) ([]decoded, error) {
	all, err := (&pprofile.ProtoUnmarshaler{}).UnmarshalProfiles(data)
	if err != nil {
		return nil, err
	}
	var results []decoded
	for _, resource := range all.ResourceProfiles().All() {
		for _, scope := range resource.ScopeProfiles().All() {
			for _, item := range scope.Profiles().All() {
				results = append(results, dictionary{all.Dictionary()}.profile(resource.Resource(), item))
			}
		}
	}
	return results, nil
}

func main() {
	read := map[string]func([]byte) ([]decoded, error){"pprof": readPprof, "otlp": readOTLP}[os.Args[1]]
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	results, err := read(data)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(results)
	}
	if err != nil {
		log.Fatal(err)
	}
}
