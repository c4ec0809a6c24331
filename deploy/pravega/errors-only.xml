<!-- Logback settings. Under the usual name, the copy inside Pravega's jars would be used instead. -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%date %level %logger{0}: %message%n%exception{3}</pattern></encoder>
  </appender>
  <root level="ERROR"><appender-ref ref="console"/></root>
</configuration>
