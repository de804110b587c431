# make, or to see what ldcuda says of a broken link: make LDLIBS=-lcudart
CUDA_HOME ?= /usr/local/cuda
LDCUDA ?= ldcuda
LDFLAGS = -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64
LDLIBS = -lcublas -lcudart
VPATH = ..

LINK = $(CXX) $(LDFLAGS) $^ $(LDLIBS) -o $@

scale: main.o scale.o
	$(LDCUDA) check --fail-on warning -- $(LINK)
	$(LINK)

%.o: %.cu
	$(CUDA_HOME)/bin/nvcc -c $< -o $@
