<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the Java linter that the lint suite fetches; nothing is built from it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
    <modelVersion>4.0.0</modelVersion>
    <groupId>dev.bromo</groupId>
    <artifactId>lint-tools</artifactId>
    <version>1</version>
    <packaging>pom</packaging>
    <dependencies>
        <dependency>
            <groupId>com.puppycrawl.tools</groupId>
            <artifactId>checkstyle</artifactId>
            <version>12.3.1</version>
        </dependency>
    </dependencies>
</project>
