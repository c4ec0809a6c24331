//go:build gstreamer

package onnx

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	ort "github.com/yalue/onnxruntime_go"

	"reel/deepstream/model"
)

// Library is the name under which ONNX Runtime installs itself.
const Library = "libonnxruntime.so.1"

// The devices. Auto is CUDA where that works, and otherwise the CPU.
const (
	Auto = "auto"
	CPU  = "cpu"
	CUDA = "cuda"
)

const pixelsInput, maskInput = "pixel_values", "pixel_mask"

var outputNames = []string{"logits", "pred_boxes"}

// Start loads the runtime from a path, or by name from the system's folders. It
// must come before Open, and before GStreamer loads an older C++ library than the runtime's own.
func Start(library string) error {
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("ONNX Runtime 1.24 or later is needed: install conda-forge's onnxruntime-cpp or a release from "+
			"https://github.com/microsoft/onnxruntime, and set ONNXRUNTIME_LIBRARY to its %s (%w)", Library, err)
	}
	return ort.DisableTelemetry()
}

// Network implements model.Network. Runs take turns, as each uses the whole device.
type Network struct {
	// Device is CPU or CUDA, and NoCUDA says why Auto did not give CUDA.
	Device string
	NoCUDA error

	session *ort.DynamicAdvancedSession
	// maskShape is nil for a network that takes no mask. Sides below 1 are the picture's.
	maskShape ort.Shape

	mutex sync.Mutex
	busy  time.Duration
}

// Open loads a network. Zero threads means one for each core that the process may use.
func Open(path, device string, threads int) (*Network, error) {
	n := &Network{Device: CUDA}
	inputs, err := n.inspect(path)
	if err != nil {
		return nil, err
	}
	if threads == 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	if device != CPU {
		if n.session, n.NoCUDA = newSession(path, inputs, threads, useCUDA); n.NoCUDA == nil {
			return n, nil
		}
	}
	if device == CUDA {
		return nil, fmt.Errorf("CUDA needs a GPU build of ONNX Runtime, with CUDA and cuDNN: %w", n.NoCUDA)
	}
	n.Device = CPU
	n.session, err = newSession(path, inputs, threads, func(*ort.SessionOptions) error { return nil })
	return n, err
}

// inspect checks the network's names, and returns those of its inputs.
func (n *Network) inspect(path string) ([]string, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // it cannot fail
	if err := errors.Join(options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelDisableAll), options.SetIntraOpNumThreads(1)); err != nil {
		return nil, err
	}
	inputs, outputs, err := ort.GetInputOutputInfoWithOptions(path, options)
	if err != nil {
		return nil, fmt.Errorf("expected an ONNX model: %w", err)
	}
	names := []string{pixelsInput}
	if mask := find(inputs, maskInput, ort.TensorElementDataTypeInt64); len(mask) == 3 {
		names, n.maskShape = append(names, maskInput), mask
	}
	if len(inputs) != len(names) || len(find(inputs, pixelsInput, ort.TensorElementDataTypeFloat)) != 4 {
		return nil, fmt.Errorf("its inputs are %s: expected %s, float [batch 3 height width], and perhaps %s, int64 [batch height width]",
			describe(inputs), pixelsInput, maskInput)
	}
	for _, name := range outputNames {
		if find(outputs, name, ort.TensorElementDataTypeFloat) == nil {
			return nil, fmt.Errorf("its outputs are %s: expected logits and pred_boxes, both float", describe(outputs))
		}
	}
	return names, nil
}

// find returns a tensor's shape, or nil if there is none of that name and type.
func find(tensors []ort.InputOutputInfo, name string, element ort.TensorElementDataType) ort.Shape {
	for _, tensor := range tensors {
		if tensor.Name == name && tensor.DataType == element {
			return append(ort.Shape{}, tensor.Dimensions...)
		}
	}
	return nil
}

func describe(tensors []ort.InputOutputInfo) string {
	var described []string
	for _, tensor := range tensors {
		element := strings.ToLower(strings.TrimPrefix(tensor.DataType.String(), "ONNX_TENSOR_ELEMENT_DATA_TYPE_"))
		described = append(described, fmt.Sprintf("%s, %s %s", tensor.Name, element, tensor.Dimensions))
	}
	return strings.Join(described, "; ")
}

func newSession(path string, inputs []string, threads int, chooseDevice func(*ort.SessionOptions) error) (*ort.DynamicAdvancedSession, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer options.Destroy() //nolint:errcheck // it cannot fail
	// Threads that spin between pictures would take the cores from decoding.
	err = errors.Join(options.SetIntraOpNumThreads(threads), options.AddSessionConfigEntry("session.intra_op.allow_spinning", "0"), chooseDevice(options))
	if err != nil {
		return nil, err
	}
	return ort.NewDynamicAdvancedSession(path, inputs, outputNames, options)
}

func useCUDA(options *ort.SessionOptions) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer cuda.Destroy() //nolint:errcheck // it cannot fail
	return options.AppendExecutionProviderCUDA(cuda)
}

// Run implements model.Network.
func (n *Network) Run(pixels model.Tensor) (logits, boxes model.Tensor, err error) {
	inputs, err := n.inputs(pixels)
	defer destroy(inputs)
	if err != nil {
		return logits, boxes, err
	}
	outputs := make([]ort.Value, len(outputNames))
	defer destroy(outputs)

	n.mutex.Lock()
	defer n.mutex.Unlock()
	started := time.Now()
	if err := n.session.Run(inputs, outputs); err != nil {
		return logits, boxes, fmt.Errorf("running the network on %s of the shape %v: %s",
			pixelsInput, pixels.Shape, strings.Join(strings.Fields(err.Error()), " "))
	}
	n.busy += time.Since(started)
	return copyOf(outputs[0]), copyOf(outputs[1]), nil
}

func (n *Network) inputs(pixels model.Tensor) ([]ort.Value, error) {
	picture, err := ort.NewTensor(pixels.Shape, pixels.Values)
	if err != nil {
		return nil, err
	}
	inputs := []ort.Value{picture}
	if n.maskShape == nil {
		return inputs, nil
	}
	shape := ort.Shape{1, pixels.Shape[2], pixels.Shape[3]}
	for axis, side := range n.maskShape {
		if side > 0 {
			shape[axis] = side
		}
	}
	// Nothing is padded, so every pixel counts.
	mask, err := ort.NewTensor(shape, slices.Repeat([]int64{1}, int(shape.FlattenedSize())))
	if err != nil {
		return inputs, err
	}
	return append(inputs, mask), nil
}

func copyOf(output ort.Value) model.Tensor {
	return model.Tensor{Shape: output.GetShape(), Values: slices.Clone(output.(*ort.Tensor[float32]).GetData())}
}

func destroy(values []ort.Value) {
	for _, value := range values {
		if value != nil {
			_ = value.Destroy() // a tensor's cannot fail
		}
	}
}

// Busy is the time spent in the network so far.
func (n *Network) Busy() time.Duration {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.busy
}

// Close implements model.Network.
func (n *Network) Close() error { return n.session.Destroy() }
