package mronline.testjobs;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.yarn.api.ApplicationMasterProtocol;
import org.apache.hadoop.yarn.api.ContainerManagementProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersResponse;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.ipc.HadoopYarnProtoRPC;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;

/** For `yarn.ipc.rpc.class`. It hands each task to StandInTasks in place of its NodeManager, and releases its container afterwards. */
public final class StandInLaunches extends HadoopYarnProtoRPC {
  static final String PORT_KEY = "workload.stand-in.port";

  /** Nothing is fetched, but a launch fails without a port. */
  private static final int SHUFFLE_PORT = 1;

  private static final Set<ContainerId> DONE = ConcurrentHashMap.newKeySet();
  private static final ExecutorService TASKS = Executors.newCachedThreadPool(new Daemon.DaemonFactory());

  @Override
  @SuppressWarnings("rawtypes")
  public Object getProxy(Class protocol, InetSocketAddress address, Configuration conf) {
    Object real = super.getProxy(protocol, address, conf);
    if (protocol != ApplicationMasterProtocol.class && protocol != ContainerManagementProtocol.class) {
      return real;
    }
    InvocationHandler calls =
        (proxy, method, arguments) -> {
          Object request = arguments == null ? null : arguments[0];
          if (request instanceof StartContainersRequest) {
            return start(((StartContainersRequest) request).getStartContainerRequests().get(0), conf.getInt(PORT_KEY, 0));
          } else if (request instanceof StopContainersRequest) {
            return StopContainersResponse.newInstance(((StopContainersRequest) request).getContainerIds(), Collections.emptyMap());
          } else if (request instanceof AllocateRequest) {
            return allocate((ApplicationMasterProtocol) real, (AllocateRequest) request);
          }
          try {
            return method.invoke(real, arguments);
          } catch (InvocationTargetException thrown) {
            throw thrown.getCause();
          }
        };
    return Proxy.newProxyInstance(protocol.getClassLoader(), new Class<?>[] {protocol, Closeable.class}, calls);
  }

  private static StartContainersResponse start(StartContainerRequest request, int port) throws IOException {
    ContainerTokenIdentifier token = new ContainerTokenIdentifier();
    token.readFields(new DataInputStream(new ByteArrayInputStream(bytesOf(request.getContainerToken().getIdentifier()))));
    TASKS.submit(() -> run(request.getContainerLaunchContext(), port) && DONE.add(token.getContainerID()));
    return StartContainersResponse.newInstance(
        Collections.singletonMap("mapreduce_shuffle", ByteBuffer.allocate(Integer.BYTES).putInt(0, SHUFFLE_PORT)),
        Collections.singletonList(token.getContainerID()),
        Collections.emptyMap());
  }

  private static boolean run(ContainerLaunchContext launch, int port) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      DataOutputStream out = new DataOutputStream(socket.getOutputStream());
      out.writeUTF(String.join(" ", launch.getCommands()));
      out.write(bytesOf(launch.getTokens()));
      return socket.getInputStream().read() >= 0;
    }
  }

  private static AllocateResponse allocate(ApplicationMasterProtocol resourceManager, AllocateRequest request) throws Exception {
    List<ContainerId> released = new ArrayList<>(request.getReleaseList());
    released.addAll(DONE);
    request.setReleaseList(released);
    AllocateResponse response = resourceManager.allocate(request);
    for (ContainerStatus status : response.getCompletedContainersStatuses()) {
      if (DONE.remove(status.getContainerId())) {
        status.setExitStatus(0);
        status.setDiagnostics("");
      }
    }
    return response;
  }

  private static byte[] bytesOf(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }
}
