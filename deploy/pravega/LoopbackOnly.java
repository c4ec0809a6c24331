import java.lang.reflect.Field;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Runs another main class with "all interfaces" meaning 127.0.0.1. The controller has no setting
 * for the address of its gRPC port, and would otherwise be open to the network.
 */
public final class LoopbackOnly {
    public static void main(String[] args) throws ReflectiveOperationException, java.io.IOException {
        Object resolver = opened(InetAddress.class, "impl").get(null);
        opened(resolver.getClass(), "anyLocalAddress").set(resolver, InetAddress.getByName("127.0.0.1"));
        Object arguments = Arrays.copyOfRange(args, 1, args.length);
        Class.forName(args[0]).getMethod("main", String[].class).invoke(null, arguments);
    }

    private static Field opened(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
