<!-- Lists the jars that the launchers run: Pravega's servers, ZooKeeper, BookKeeper and the Java client. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>reel</groupId>
  <artifactId>pravega-jars</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>io.pravega</groupId>
      <artifactId>pravega-standalone</artifactId>
      <version>0.13.0</version>
      <exclusions>
        <!-- HDFS storage is not used, and brings an older protobuf. -->
        <exclusion><groupId>org.apache.hadoop</groupId><artifactId>*</artifactId></exclusion>
        <!-- Jersey 1 clashes with the Jersey 2 of the controller's REST server. -->
        <exclusion><groupId>com.sun.jersey</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <!-- That REST server also needs a newer Jackson than Maven would pick. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.14.1</version>
    </dependency>
  </dependencies>
</project>
