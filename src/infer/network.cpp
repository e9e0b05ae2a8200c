#include "orbitd/infer/network.h"

#include "convolution/rewrite.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones.h>
#include <c10/core/thread_pool.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/passes/freeze_module.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/serialization/import.h>

#include <future>
#include <malloc.h>
#include <sstream>

struct Network {
    torch::jit::Module module;
    c10::Device device;
    c10::ScalarType type;
    bool one_thread;
};

namespace
{

/* Gives what `work` gives, or zero and an error if it throws. */
template <typename Work> auto guarded(GError **error, ErrorCode code, Work work) -> decltype(work())
{
    try {
        return work();
    } catch (const std::exception &exception) {
        // libtorch puts a trace of the script before the cause, and of C++ after it.
        const auto *own = dynamic_cast<const c10::Error *>(&exception);
        std::string text = own != nullptr ? own->what_without_backtrace() : exception.what();
        size_t cause = text.rfind("RuntimeError: ");
        text = text.substr(cause == std::string::npos ? 0 : cause);
        error_set(error, code, "%s", text.substr(0, text.find('\n')).c_str());
        return {};
    }
}

bool has_bfloat16()
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512bf16") != 0;
#else
    return false;
#endif
}

/* Every CUDA card has float16, but only recent ones have bfloat16. */
c10::ScalarType number_type(c10::Device device, bool low_precision)
{
    if (low_precision && device.is_cuda())
        return c10::kHalf;
    return low_precision && has_bfloat16() ? c10::kBFloat16 : c10::kFloat;
}

c10::Device place_of(int device)
{
    return device == NETWORK_CPU ? c10::Device(c10::kCPU)
                                 : c10::Device(c10::kCUDA, static_cast<c10::DeviceIndex>(device));
}

bool run(Network *network, const Tensor *input, Tensor *output, GError **error)
{
    return guarded(error, ERROR_DEVICE, [&] {
        at::internal::lazy_init_num_threads();
        c10::InferenceMode inference;
        // The optimiser rewrites the graph after a few runs, which would change the numbers.
        torch::jit::GraphOptimizerEnabledGuard unoptimised(false);
        std::vector<int64_t> shape(std::begin(input->shape), std::end(input->shape));
        // A GPU converts faster than the CPU, so the numbers change type on its side.
        at::Tensor given =
            at::from_blob(input->values, shape).to(network->device).to(network->type);
        at::Tensor result = network->module.forward({given}).toTensor();
        if (result.dim() != std::ssize(output->shape))
            return error_set(error, ERROR_DEVICE, "the network's output is not a batch of volumes");
        g_autofree auto *values = g_new(float, result.numel());
        at::from_blob(values, result.sizes()).copy_(result);
        for (int axis = 0; axis < result.dim(); axis++)
            output->shape[axis] = static_cast<int>(result.size(axis));
        output->values = static_cast<float *>(g_steal_pointer(&values));
        return true;
    });
}

} // namespace

void network_configure(void)
{
    at::set_num_threads(1);
    // TF32, the default on CUDA, would make a GPU's volumes differ from a CPU's.
    at::globalContext().setAllowTF32CuDNN(false);
    at::globalContext().setDeterministicCuDNN(true);
    // Otherwise each layer's output is mapped, faulted in and unmapped again.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_TOP_PAD, 64 << 20); // the heaps of other threads heed only this
}

int network_count_cards(GError **error)
{
    return guarded(error, ERROR_DEVICE, [&] {
        if (!at::detail::getCUDAHooks().isBuilt())
            return 0;
        // Unlike the count, this tells why there is none.
        at::globalContext().lazyInitDevice(c10::kCUDA);
        return static_cast<int>(at::getNumGPUs());
    });
}

bool network_open_card(int device, GError **error)
{
    return guarded(error, ERROR_DEVICE, [&] {
        at::ones({1}, place_of(device)).item();
        return true;
    });
}

Network *network_load(const char *bytes, size_t length, NetworkOptions options, GError **error)
{
    return guarded(error, ERROR_MODEL, [&] {
        at::internal::lazy_init_num_threads();
        const c10::Device place = place_of(options.device);
        std::istringstream stream(std::string(bytes, length));
        torch::jit::Module module = torch::jit::load(stream, place);
        module.eval();
        const c10::ScalarType type = number_type(place, options.low_precision);
        if (type != c10::kFloat)
            module.to(type);
        module = torch::jit::freeze_module(module);
        rewrite_convolutions(*module.get_method("forward").graph(), options);
        return new Network{module, place, type, options.few_shapes};
    });
}

void network_free(Network *network)
{
    delete network;
}

bool network_run(Network *network, const Tensor *input, Tensor *output, GError **error)
{
    if (!network->one_thread)
        return run(network, input, output, error);
    // It is never ended: at exit, CUDA may be gone before the thread's plans are.
    static auto *const thread = new c10::ThreadPool(1);
    const auto task = std::make_shared<std::packaged_task<bool()>>(
        [=] { return run(network, input, output, error); });
    std::future<bool> done = task->get_future();
    thread->run([task] { (*task)(); });
    return done.get();
}
