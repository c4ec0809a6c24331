import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.pravega.client.ByteStreamClientFactory;
import io.pravega.client.ClientConfig;
import io.pravega.client.EventStreamClientFactory;
import io.pravega.client.admin.ReaderGroupManager;
import io.pravega.client.connection.impl.ConnectionPoolImpl;
import io.pravega.client.connection.impl.RawClient;
import io.pravega.client.connection.impl.SocketConnectionFactoryImpl;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.control.impl.ControllerImpl;
import io.pravega.client.control.impl.ControllerImplConfig;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.ReaderConfig;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.Stream;
import io.pravega.client.stream.impl.ByteArraySerializer;
import io.pravega.shared.protocol.netty.WireCommands;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.DoubleStream;

/**
 * Does, with Pravega's own client, what each line of standard input says: a verb, a stream and
 * arguments. It answers each with one line. Bytes are in hex both ways.
 */
public final class Peer {
    static final HexFormat HEX = HexFormat.of();
    static final ScheduledExecutorService EXECUTOR = Executors.newScheduledThreadPool(2);
    static String scope;
    static ClientConfig config;
    static Controller controller;
    static ByteStreamClientFactory bytes;
    static EventStreamClientFactory events;

    public static void main(String[] args) {
        ProcessHandle.current().parent().ifPresent(parent -> parent.onExit().thenRun(() -> System.exit(1)));
        try (Scanner in = new Scanner(System.in)) {
            scope = args[1];
            config = ClientConfig.builder().controllerURI(URI.create(args[0])).build();
            controller = new ControllerImpl(ControllerImplConfig.builder().clientConfig(config).build(), EXECUTOR);
            bytes = ByteStreamClientFactory.withScope(scope, config);
            events = EventStreamClientFactory.withScope(scope, config);
            while (in.hasNextLine()) {
                List<String> words = List.of(in.nextLine().split(" "));
                System.out.println(String.join(" ", obey(words.get(0), words.get(1), words.subList(2, words.size()))));
            }
        } catch (Exception e) {
            e.printStackTrace();
        }
        System.exit(0);
    }

    static List<String> obey(String verb, String stream, List<String> args) throws Exception {
        switch (verb) {
            case "read-bytes" -> {
                try (var reader = bytes.createByteStreamReader(stream)) {
                    byte[] all = new byte[(int) reader.fetchTailOffset()];
                    reader.readNBytes(all, 0, all.length);
                    return List.of(HEX.formatHex(all));
                }
            }
            case "write-bytes" -> {
                try (var writer = bytes.createByteStreamWriter(stream)) {
                    writer.write(HEX.parseHex(args.get(0)));
                }
            }
            case "read-events" -> {
                return readEvents(stream, Integer.parseInt(args.get(0)));
            }
            case "write-events" -> { // each is its own routing key
                try (var writer = events.createEventWriter(stream, new ByteArraySerializer(), EventWriterConfig.builder().build())) {
                    args.stream().map(HEX::parseHex).forEach(event -> writer.writeEvent(new String(event, UTF_8), event));
                }
            }
            case "scale" -> scale(stream, args);
            case "read-table" -> {
                return readTable(stream);
            }
            default -> throw new IllegalArgumentException(verb);
        }
        return List.of();
    }

    static List<String> readEvents(String stream, int count) {
        String group = "g" + UUID.randomUUID();
        try (var groups = ReaderGroupManager.withScope(scope, config)) {
            groups.createReaderGroup(group, ReaderGroupConfig.builder().stream(Stream.of(scope, stream)).disableAutomaticCheckpoints().build());
        }
        List<String> found = new ArrayList<>();
        try (var reader = events.createReader("reader", group, new ByteArraySerializer(), ReaderConfig.builder().build())) {
            while (found.size() < count) {
                byte[] event = reader.readNextEvent(1000).getEvent();
                if (event != null) {
                    found.add(HEX.formatHex(event));
                }
            }
        }
        return found;
    }

    /** Replaces the segments between the first and last bound with one for each pair of neighbouring bounds. */
    static void scale(String stream, List<String> args) {
        double[] bounds = args.stream().mapToDouble(Double::parseDouble).toArray();
        Map<Double, Double> ranges = new HashMap<>();
        for (int i = 1; i < bounds.length; i++) {
            ranges.put(bounds[i - 1], bounds[i]);
        }
        var current = controller.getCurrentSegments(scope, stream).join();
        List<Long> replaced = DoubleStream.iterate(bounds[0] + 0.01, key -> key < bounds[bounds.length - 1], key -> key + 0.05)
                .mapToObj(key -> current.getSegmentForKey(key).getSegmentId()).distinct().toList();
        if (!controller.scaleStream(Stream.of(scope, stream), replaced, ranges, EXECUTOR).getFuture().join()) {
            throw new IllegalStateException("not scaled to " + args);
        }
    }

    /** Lists keys and values from the segment in which Pravega's Rust client keeps a table. */
    static List<String> readTable(String table) {
        var segment = new Segment(scope, table + "_kvtable", 0);
        var none = Unpooled.EMPTY_BUFFER;
        try (var client = new RawClient(controller, new ConnectionPoolImpl(config, new SocketConnectionFactoryImpl(config)), segment)) {
            long id = client.getFlow().getNextSequenceNumber();
            var request = new WireCommands.ReadTableEntries(id, segment.getScopedName(), "", 10, new WireCommands.TableIteratorArgs(none, none, none, none));
            List<String> found = new ArrayList<>();
            for (var entry : ((WireCommands.TableEntriesRead) client.sendRequest(id, request).join()).getEntries().getEntries()) {
                found.add(ByteBufUtil.hexDump(entry.getKey().getData()));
                found.add(ByteBufUtil.hexDump(entry.getValue().getData()));
            }
            return found;
        }
    }
}
