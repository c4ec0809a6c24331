import com.sun.management.OperatingSystemMXBean;
import io.pravega.client.ByteStreamClientFactory;
import io.pravega.client.ClientConfig;
import io.pravega.client.byteStream.ByteStreamReader;
import io.pravega.client.byteStream.ByteStreamWriter;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Runs the workloads named on standard input with Pravega's own client, as reel.go does with Reel's. */
public final class JavaClient {
    record Workload(int streams, int frames, boolean read, boolean flush, long interval) { }

    static final OperatingSystemMXBean SYSTEM = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    static final ExecutorService THREADS = Executors.newCachedThreadPool();
    static final List<ByteStreamWriter> WRITERS = new ArrayList<>();
    static ByteStreamClientFactory factory;
    static int frameSize;
    static volatile long start;

    public static void main(String[] args) {
        try (Scanner in = new Scanner(System.in)) {
            factory = ByteStreamClientFactory.withScope(args[1], ClientConfig.builder().controllerURI(URI.create(args[0])).build());
            for (int i = 0; i < Integer.parseInt(args[2]); i++) {
                WRITERS.add(factory.createByteStreamWriter("s" + i));
            }
            frameSize = Integer.parseInt(args[3]);
            while (in.hasNext()) {
                run(new Workload(in.nextInt(), in.nextInt(), in.nextBoolean(), in.nextBoolean(), in.nextLong()));
            }
        } catch (Exception e) {
            e.printStackTrace();
        }
        System.exit(0);
    }

    static void run(Workload w) throws Exception {
        List<Callable<List<Long>>> tasks = new ArrayList<>();
        List<ByteStreamReader> readers = new ArrayList<>();
        for (int i = 0; i < w.streams; i++) {
            ByteStreamWriter writer = WRITERS.get(i);
            long phase = w.interval * i / w.streams;
            if (!w.read) {
                tasks.add(() -> appendFrames(writer, w, phase));
            }
            if (w.read || w.interval > 0) {
                ByteStreamReader reader = factory.createByteStreamReader("s" + i);
                reader.seekToOffset(writer.fetchTailOffset() - (w.read ? (long) w.frames * frameSize : 0));
                readers.add(reader);
                tasks.add(() -> readFrames(reader, w));
            }
        }
        List<Long> delays = new ArrayList<>();
        long cpu = SYSTEM.getProcessCpuTime();
        start = System.nanoTime();
        for (var task : THREADS.invokeAll(tasks)) {
            delays.addAll(task.get());
        }
        long elapsed = System.nanoTime() - start;
        cpu = SYSTEM.getProcessCpuTime() - cpu;
        readers.forEach(ByteStreamReader::close);
        System.out.printf("{\"Elapsed\":%d,\"CPU\":%d,\"Delays\":%s}%n", elapsed, cpu, delays);
    }

    static List<Long> appendFrames(ByteStreamWriter writer, Workload w, long phase) throws Exception {
        byte[] content = new byte[frameSize];
        new Random().nextBytes(content);
        for (int n = 0; n < w.frames; n++) {
            for (long due = start + phase + (n + 1) * w.interval; System.nanoTime() < due;) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            // This client keeps the array until it is acknowledged, so only a flush frees it for reuse.
            byte[] frame = w.flush ? content : content.clone();
            ByteBuffer.wrap(frame).putLong(n).putLong(System.nanoTime() - start);
            writer.write(frame, 0, frameSize);
            if (w.flush) {
                writer.flush();
            }
        }
        writer.flush();
        return List.of();
    }

    static List<Long> readFrames(ByteStreamReader reader, Workload w) throws Exception {
        List<Long> delays = new ArrayList<>();
        ByteBuffer frame = ByteBuffer.allocate(frameSize);
        for (int n = 0; n < w.frames; n++) {
            reader.readNBytes(frame.array(), 0, frameSize);
            if (frame.getLong(0) != n) {
                throw new IllegalStateException("read frame " + frame.getLong(0) + " in place of " + n);
            }
            if (w.interval > 0) {
                delays.add(System.nanoTime() - start - frame.getLong(8));
            }
        }
        return delays;
    }
}
